// Compiled, never run: the `openai` package's types go in and come out without a cast.
import {
  cachePrefix,
  chainOf,
  compareCachePrefix,
  createGuard,
  dedupeCalls,
  rewriteTools,
} from "@callward/core";
import { guardedFetch } from "@callward/fetch";
import OpenAI from "openai";

type Params = OpenAI.Responses.ResponseCreateParamsNonStreaming;
type Response = OpenAI.Responses.Response;
type StreamEvent = OpenAI.Responses.ResponseStreamEvent;

const client = new OpenAI({ fetch: guardedFetch() });

export async function whole(params: Params): Promise<Response> {
  const { request, reply } = createGuard().open(params);
  // @ts-expect-error What comes out has the SDK's type, not `any`.
  console.log(request.nonesuch);
  const response = reply.respond(await client.responses.create(request));
  // @ts-expect-error As above.
  console.log(response.nonesuch);
  return response;
}

export async function* streamed(
  params: OpenAI.Responses.ResponseCreateParamsStreaming,
): AsyncGenerator<StreamEvent> {
  const { request, reply } = createGuard().open(params);
  for await (const event of await client.responses.create(request)) yield* reply.push(event);
  yield* reply.end<StreamEvent>();
}

export async function singly(params: Params): Promise<Response> {
  const { request, restoreCalls } = rewriteTools(params, { profile: "functions-only" });
  return dedupeCalls(restoreCalls(await client.responses.create(request))).response;
}

export const inspect = (parent: Params, child: Params) => [
  chainOf(child),
  cachePrefix(parent),
  compareCachePrefix(parent, child),
];

// A mistyped name does not compile, and one of the program's own does.
// @ts-expect-error
createGuard({ profile: "olama" });
// @ts-expect-error
guardedFetch({ rules: { dedup: "off" } });
// @ts-expect-error
createGuard({ profiles: [{ name: "mine", rules: ["flatten-namespace"] }] });
createGuard({ profile: String(Math.random()), rules: { dedupe: "off" } });
guardedFetch({
  profile: "mine",
  profiles: [{ name: "mine" }],
  callRules: [{ id: "own", summary: "", inspect: (call) => void call.arguments?.trim() }],
  rules: { own: "report" },
});
