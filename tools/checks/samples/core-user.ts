// Compiled, as an ES module and as CommonJS, in a project that has installed only this package.
import { createGuard, type Finding } from "@callward/core";

const push = { type: "function_call", name: "exec_command", arguments: '{"cmd":"git push"}' };
const output = ["call_1", "call_2"].map((call_id) => ({
  ...push,
  id: `fc_${call_id}`,
  call_id,
  status: "completed",
}));

const findings: Finding[] = [];
const { reply } = createGuard().open({ model: "m" }, { onFinding: (each) => findings.push(each) });
const calls = reply
  .respond({ id: "resp_1", object: "response", created_at: 1, model: "m", output })
  .output.map(({ call_id }) => call_id);
console.log(JSON.stringify({ calls, rules: findings.map(({ rule }) => rule) }));
