// Copied into a project that has installed the packed tarballs.
import { createGuard, type Finding } from "@callward/core";
import { replayedCommand, response } from "@callward/fixtures";

const { request, output } = replayedCommand();
const findings: Finding[] = [];
const { reply } = createGuard().open(request, { onFinding: (each) => findings.push(each) });
const calls = reply.respond(response(output)).output.length;
console.log(JSON.stringify({ calls, rules: findings.map(({ rule }) => rule) }));
