/** The shell commands that point a client at a proxy whose URL, with any prefix, is `root`. */
export const connectCommands = (root: string): [client: string, command: string][] => [
  ["Codex with an API key", `codex -c 'openai_base_url="${root}/v1"'`],
  ["Codex with a ChatGPT login", `codex -c 'openai_base_url="${root}/backend-api/codex"'`],
  ["The OpenAI SDKs", `export OPENAI_BASE_URL=${root}/v1`],
];
