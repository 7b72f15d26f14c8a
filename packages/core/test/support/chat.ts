import { type Fields, request } from "@callward/fixtures";
import { createGuard, type Switches } from "../../src/index.js";
import { send } from "./request.js";

/** What a chat backend with these switches gets, and the rules that acted. */
export function sendAsChat(switches: Switches, fields: Fields) {
  const guard = createGuard({
    profile: "p",
    profiles: [{ name: "p", dialect: "chat", ...switches }],
  });
  const { outgoing, findings } = send(guard, request(fields));
  return { body: JSON.parse(outgoing.body ?? ""), rules: findings.map(({ rule }) => rule) };
}

export const round = (id: string) => [
  { type: "function_call", call_id: id, name: "read", arguments: "{}" },
  { type: "function_call_output", call_id: id, output: "ok" },
];
