const CREDENTIALS = [
  "authorization",
  "api-key",
  "x-api-key",
  "chatgpt-account-id",
  "openai-organization",
  "openai-project",
];

/** The usual scope: a request's credentials, so that no caller touches another's state. */
export const credentialScope = (header: (name: string) => string | undefined): string =>
  CREDENTIALS.map((name) => header(name) ?? "").join("\n");
