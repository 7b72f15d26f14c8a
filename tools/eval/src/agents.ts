// How each agent is set up for one task, and where it says what it got from the model.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { asObject, objectsIn } from "@callward/core/internal";
import { stringify } from "smol-toml";
import { callIn, jsonLines, type Message, textIn } from "./messages.js";
import { INSIDE } from "./sandbox.js";
import { MCP_LOG, type Task } from "./tasks.js";

export interface Agent {
  readonly api: "responses" | "chat";
  readonly hasMcp: boolean;
  /** The files of its home. */
  readonly home: (baseUrl: string, model: string, task: Task) => Record<string, string>;
  readonly command: string;
  readonly args: (model: string, task: Task) => string[];
  readonly messages: (home: string, stdout: string) => Message[];
}

/** Codex's own instructions are longer than the whole context of a small model. */
const INSTRUCTIONS =
  "You are a coding agent. Do the user's task in the current directory, with your tools.";

/** What would reach for the network, or fill the context with tools that no task needs. */
const UNUSED_FEATURES = [
  [
    "apps",
    "plugins",
    "remote_plugin",
    "tool_suggest",
    "shell_snapshot",
    "unbounded_connection_retries",
  ],
  ["multi_agent", "goals", "view_image", "image_generation", "sleep_tool"],
].flat();

const codex: Agent = {
  api: "responses",
  hasMcp: true,
  home: (base_url, model, { kind }) => ({
    ".codex/instructions.md": INSTRUCTIONS,
    ".codex/config.toml": stringify({
      model,
      model_provider: "local",
      model_providers: {
        local: {
          name: "local",
          base_url,
          request_max_retries: 1,
          stream_max_retries: 1,
          stream_idle_timeout_ms: 1_800_000,
        },
      },
      model_instructions_file: "instructions.md",
      include_permissions_instructions: false,
      include_environment_context: false,
      approval_policy: "never",
      sandbox_mode: "danger-full-access",
      allow_login_shell: false,
      check_for_update_on_startup: false,
      web_search: "disabled",
      analytics: { enabled: false },
      skills: { include_instructions: false, bundled: { enabled: false } },
      tools: { experimental_request_user_input: { enabled: false } },
      features: Object.fromEntries(UNUSED_FEATURES.map((name) => [name, false])),
      ...(kind === "mcp" && {
        mcp_servers: {
          tracker: {
            command: "node",
            args: [
              `${INSIDE.repository}/tools/eval/dist/mcp-server.js`,
              `${INSIDE.project}/${MCP_LOG}`,
            ],
            required: true,
          },
        },
      }),
    }),
  }),
  command: "codex",
  args: (_, { prompt }) => ["exec", "--skip-git-repo-check", prompt],
  messages(home) {
    const sessions = join(home, ".codex/sessions");
    const names = existsSync(sessions)
      ? readdirSync(sessions, { recursive: true, encoding: "utf8" })
      : [];
    return names
      .filter((name) => name.endsWith(".jsonl"))
      .flatMap((name) => jsonLines(readFileSync(join(sessions, name), "utf8")))
      .flatMap(({ type, payload }) => (type === "response_item" ? objectsIn([payload]) : []))
      .map((item) => ({
        text: item.role === "assistant" ? textIn(item.content) : "",
        calls: callIn(item),
      }))
      .filter(({ text, calls }) => text !== "" || calls.length > 0);
  },
};

const pi: Agent = {
  api: "chat",
  hasMcp: false,
  home: (baseUrl, id) => ({
    ".pi/agent/models.json": JSON.stringify({
      providers: {
        local: { baseUrl, api: "openai-completions", apiKey: "dummy-key", models: [{ id }] },
      },
    }),
    ".pi/agent/settings.json": JSON.stringify({
      retry: { maxRetries: 1, provider: { maxRetries: 0 } },
    }),
  }),
  command: "pi",
  args: (model, { prompt }) => [
    "--offline",
    "--mode",
    "json",
    "--provider",
    "local",
    "--model",
    model,
    "-p",
    prompt,
  ],
  messages: (_, stdout) =>
    jsonLines(stdout)
      .flatMap(({ type, message }) => (type === "message_end" ? objectsIn([message]) : []))
      .filter(({ role }) => role === "assistant")
      .map(({ content }) => ({
        text: textIn(content),
        calls: objectsIn(content)
          .filter(({ type }) => type === "toolCall")
          .map((call) => ({
            name: String(call.name),
            args: JSON.stringify(asObject(call.arguments) ?? {}),
          })),
      })),
};

export const AGENTS = { codex, pi };
export type AgentName = keyof typeof AGENTS;
