import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** The `chatgpt-account-id` that Codex sends under the made-up login. */
export const ACCOUNT_ID = "account-for-tests";

const DAY_SECONDS = 24 * 60 * 60;

/** An `auth.json` for an account that does not exist. It is fresh, so Codex will not renew it. */
export function madeUpLogin(): string {
  const segment = (value: object): string =>
    Buffer.from(JSON.stringify(value)).toString("base64url");
  const payload = segment({
    exp: Math.floor(Date.now() / 1000) + 30 * DAY_SECONDS,
    email: "tester@callward.invalid",
    "https://api.openai.com/auth": { chatgpt_account_id: ACCOUNT_ID, chatgpt_plan_type: "pro" },
  });
  const token = `${segment({ alg: "none", typ: "JWT" })}.${payload}.none`;
  return JSON.stringify({
    auth_mode: "chatgpt",
    last_refresh: new Date(),
    tokens: { account_id: ACCOUNT_ID, access_token: token, id_token: token, refresh_token: "none" },
  });
}

/**
 * Stands in for chatgpt.com, where Codex looks its account up before the first turn. It needs an
 * origin of its own: Codex would move model traffic that shared it to the origin in the answer.
 */
export async function startAccountService(): Promise<{ url: string; close: () => void }> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const account = {
    id: ACCOUNT_ID,
    account_routing_override: "NO_CONSTRAINT",
    workspace_backend_origin: `https://127.0.0.1:${port}`,
  };
  server.on("request", (request, reply) => {
    const known = request.url === "/backend-api/wham/accounts/check";
    reply.writeHead(known ? 200 : 404, { "content-type": "application/json", connection: "close" });
    reply.end(JSON.stringify(known ? { accounts: [account] } : {}));
  });
  return { url: `http://127.0.0.1:${port}/backend-api/`, close: () => void server.close() };
}
