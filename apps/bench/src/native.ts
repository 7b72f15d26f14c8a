// The same turn, with a client and a backend that both speak Chat Completions, or both Messages.
import { type NativeApi, nativeEvents, nativeFrames, nativeRequest } from "@callward/fixtures";
import type { Backend } from "./backend.js";
import type { Sending, Turn } from "./clients.js";
import { oneByOne } from "./stage.js";
import { DELTA_LENGTH, eventsOf, requestOf, type Size } from "./workloads.js";

const PATHS = { chat: "/v1/chat/completions", messages: "/v1/messages" };

/** Takes a Responses request. The members of a namespace become plain tools, and `developer` becomes `system`. */
export function asNative(api: NativeApi, { body }: Sending): Sending {
  const { model, instructions, input, tools } = JSON.parse(
    body.toString().replaceAll('"role":"developer"', '"role":"system"'),
  ) as Record<string, unknown>;
  const flat = (tools as { tools?: object[] }[]).flatMap((tool) => tool.tools ?? tool);
  const functions = flat.filter((tool) => "parameters" in tool && "name" in tool);
  const request = nativeRequest(api, {
    model,
    stream: true,
    instructions,
    tools: functions,
    input,
  });
  return { body: Buffer.from(JSON.stringify(request)) };
}

/** Sets the backend's reply, and gives the turn that expects it. Its body is still in Responses. */
export function stageNative(backend: Backend, size: Size, api: NativeApi): Turn {
  const items = eventsOf(size).at(-1)?.response?.output ?? [];
  const events = nativeEvents(api, items, {
    deltaLength: DELTA_LENGTH,
    inputTokens: size.bytes / 3,
  });
  const frames = nativeFrames(api, events);
  backend.answerWith(frames, [], oneByOne(frames.length));
  return {
    body: Buffer.from(JSON.stringify(requestOf(size))),
    path: PATHS[api],
    messages: frames.map((frame) => frame.slice(frame.indexOf("data: ") + 6, -2)),
  };
}
