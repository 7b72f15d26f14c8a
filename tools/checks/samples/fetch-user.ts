// Compiled, as an ES module and as CommonJS, in a project that has installed only this package.
import { type Finding, guardedFetch } from "@callward/fetch";

const send = { type: "function_call", name: "send_invoice", arguments: "{}" };
const output = ["call_1", "call_2"].map((call_id) => ({
  ...send,
  id: `fc_${call_id}`,
  call_id,
  status: "completed",
}));

async function main(): Promise<void> {
  const findings: Finding[] = [];
  const fetch = guardedFetch({
    fetch: () =>
      Promise.resolve(
        Response.json({ id: "resp_1", object: "response", created_at: 1, model: "m", output }),
      ),
    sideEffects: [send.name],
    onFinding: (each) => findings.push(each),
  });
  const body = JSON.stringify({ model: "m", input: "Send it." });
  const answer = await fetch("http://127.0.0.1/v1/responses", { method: "POST", body });
  const guarded = (await answer.json()) as { output: typeof output };
  const calls = guarded.output.map(({ call_id }) => call_id);
  console.log(JSON.stringify({ calls, rules: findings.map(({ rule }) => rule) }));
}

void main();
