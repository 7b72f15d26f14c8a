import {
  type Fields,
  fromSse,
  type ResponseBody,
  request,
  type StreamEvent,
} from "@callward/fixtures";
import { onTestFinished } from "vitest";
import { type MockOptions, startMockUpstream } from "../src/index.js";

/** Starts a mock for the length of the test, with shorthands for talking to it. */
export async function start(options?: MockOptions) {
  const mock = await startMockUpstream(options);
  onTestFinished(mock.close);
  const post = (fields?: Fields, path = "/responses") =>
    fetch(mock.url + path, { method: "POST", body: JSON.stringify(request(fields)) });
  return {
    ...mock,
    post,
    get: (path: string) => fetch(mock.url + path),
    create: async (fields?: Fields) => (await (await post(fields)).json()) as ResponseBody,
    stream: async (fields?: Fields): Promise<StreamEvent[]> =>
      fromSse(await (await post({ ...fields, stream: true })).text()),
  };
}
