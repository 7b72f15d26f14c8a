import { execCommand, functionTool, replayOf, request } from "@callward/fixtures";
import { type MockOptions, type MockUpstream, startMockUpstream } from "@callward/mock-upstream";
import { onTestFinished } from "vitest";

export const push = execCommand("git push");
export const replayedPush = [push, replayOf(push)];

export const parameters = {
  type: "object",
  properties: { cmd: { type: "string" } },
  required: ["cmd"],
  additionalProperties: false,
};

export const askToPush = (fields = {}) =>
  request({ tools: [functionTool("exec_command", { parameters })], ...fields });

export async function startUpstream(options: MockOptions): Promise<MockUpstream> {
  const upstream = await startMockUpstream(options);
  onTestFinished(upstream.close);
  return upstream;
}

export const post = (send: typeof fetch, base: string, body: object, init: RequestInit = {}) =>
  send(`${base}/responses`, { method: "POST", body: JSON.stringify(body), ...init });
