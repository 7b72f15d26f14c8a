// Tells servers apart by what they say of themselves. docs/backends.md has the source of each sign.
import type { Profile } from "@callward/core";
import { asList, asObject, asText } from "@callward/core/internal";
import type { Upstream } from "../transport/upstream.js";
import { objectIn, replyTo, type ServerReply } from "./ask.js";

export type ServerKind = NonNullable<Profile["server"]>;

interface Server {
  readonly kind: ServerKind;
  readonly version?: string | undefined;
}

/** `silent` if asking again later might tell more. */
export type Recognition = Server | "unknown" | "silent";

/** The statuses of a server that is starting or busy, or of a gateway that cannot reach it. */
const NOT_NOW = new Set([429, 502, 503, 504]);

const isMissing = (reply: ServerReply | undefined): boolean => !reply || NOT_NOW.has(reply.status);

/** A version is shown to the user, so nothing else may pass for one. */
const versionIn = (reply: ServerReply | undefined, member = "version"): string | undefined =>
  /^v?\d[\w.+-]{0,63}$/.exec(asText(objectIn(reply)?.[member]) ?? "")?.[0];

/** A gateway may list one server's models among others, so all must have the same owner. */
function ownerIn(list: ServerReply): unknown {
  const owners = new Set(asList(objectIn(list)?.data).map((each) => asObject(each)?.owned_by));
  return owners.size === 1 ? [...owners][0] : undefined;
}

/** Never rejects. */
export async function recognize(upstream: Upstream): Promise<Recognition> {
  const list = await replyTo(upstream, { path: "/v1/models" });
  if (!list) return "silent";
  const owner = ownerIn(list);
  // The header is there even while the model loads, or if a key is wanted.
  if (list.headers.server === "llama.cpp" || owner === "llamacpp") return { kind: "llama.cpp" };
  if (owner === "sglang") return { kind: "sglang" };
  if (owner === "vllm") {
    return { kind: "vllm", version: versionIn(await replyTo(upstream, { path: "/version" })) };
  }
  if (isMissing(list)) return "silent";
  return upstream.root ? recognizeByOwnApi(upstream, list) : "unknown";
}

/** Only a body counts here, since LM Studio answers any path with 200. */
async function recognizeByOwnApi(upstream: Upstream, list: ServerReply): Promise<Recognition> {
  const wantsKey = list.status === 401;
  const replies = await Promise.all([
    replyTo(upstream, { path: "/api/version" }),
    replyTo(upstream, { path: "/api/v0/models" }),
    replyTo(upstream, { path: "/health/readiness" }),
    replyTo(upstream, { path: "/health/liveliness" }),
    ...(wantsKey ? [replyTo(upstream, { path: "/version" })] : []),
  ]);
  const [ollama, lmStudio, readiness, liveliness, vllm] = replies;

  // Since 1.84, LiteLLM keeps its version from callers with no key.
  const version = versionIn(readiness, "litellm_version");
  if (version || liveliness?.json === "I'm alive!") return { kind: "litellm", version };
  if (asList(objectIn(lmStudio)?.data).some((each) => asObject(each)?.compatibility_type)) {
    return { kind: "lmstudio" };
  }
  if (versionIn(ollama)) return { kind: "ollama", version: versionIn(ollama) };
  // vLLM's key does not cover `/version`. Many servers have that path, so the refusal must fit too.
  if (versionIn(vllm) && asObject(list.json)?.error === "Unauthorized") {
    return { kind: "vllm", version: versionIn(vllm) };
  }
  return replies.some(isMissing) ? "silent" : "unknown";
}
