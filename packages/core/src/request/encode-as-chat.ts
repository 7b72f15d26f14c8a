// Runs the chat codec, and turns what it cannot carry into findings and problems.
import { encodeRequest, type Loss, UnsupportedRequestError } from "@callward/chat";
import type { JsonObject } from "../json/values.js";
import { CHAT_DIALECT } from "../profiles/chat.js";
import { FOREIGN_COMPACTION, type RequestProblem, unmet } from "../rules/request-rule.js";
import type { Rulebook } from "../rules/rulebook.js";

const CODEC = { id: CHAT_DIALECT, summary: "Translates to Chat Completions." };
/** A client chooses the names, so their number must not decide that of the findings. */
const MAX_LOSSES = 32;

const NOUNS = { field: "field", tool: "tool type", item: "item type", part: "kind of content" };

function problemOf({ kind, name }: Loss): string {
  if (kind === "reasoning") {
    return "Some of the earlier reasoning is another backend's, or is damaged";
  }
  return `Chat Completions has no ${NOUNS[kind]} ${quoted(name)}`;
}

const quoted = (name: string): string =>
  /^[\w.]{1,64}$/.test(name) ? `\`${name}\`` : "like one in this request";

/** The messages are a requirement, so the loss of an item or a part is an error. */
function errorFor({ kind, name }: Loss): RequestProblem | undefined {
  if (kind !== "item" && kind !== "part") return undefined;
  if (name === "compaction") return FOREIGN_COMPACTION;
  return unmet(
    `the ${NOUNS[kind]} ${quoted(name)}`,
    "Send its content as text, an image or a file.",
  );
}

export function encodeAsChat(
  request: JsonObject,
  rulebook: Rulebook,
): { chatRequest?: JsonObject; problem?: RequestProblem } {
  if (request.type === "response.create") {
    const message =
      "This model's backend speaks only Chat Completions. Send the request over HTTP.";
    return { problem: { code: "callward_http_only", message } };
  }
  const problems = new Map<string, boolean>();
  let lost: RequestProblem | undefined;
  try {
    const chatRequest = encodeRequest(request, {
      onLoss(loss) {
        lost ??= errorFor(loss);
        problems.set(problemOf(loss), loss.kind !== "reasoning");
      },
    });
    if (lost) return { problem: lost };
    for (const [problem, isRoutine] of [...problems].slice(0, MAX_LOSSES)) {
      rulebook.report(CODEC, { problem, remedy: "it was left out", isRoutine });
    }
    return { chatRequest };
  } catch (error) {
    if (!(error instanceof UnsupportedRequestError)) throw error;
    return { problem: { code: "callward_chat_only", message: error.message } };
  }
}
