// The one way by which the doctor's own requests leave, so that its limits hold whatever is resent.
import { asText } from "@callward/core/internal";
import type { Upstream } from "@callward/proxy/internal";
import { type RawAnswer, readAnswer } from "./answer.js";

/** The most that a run sends. */
export interface Budget {
  readonly requests: number;
  readonly tokens: number;
  /** The longest that one request may take, to the end of its answer. */
  readonly msEach?: number;
}

/** The run cannot go on. The message says why, for the user. */
export class Halt extends Error {
  /** The backend's own words. */
  readonly said: string | undefined;

  constructor(message: string, said?: string) {
    super(message);
    this.said = said;
  }
}

/** Far more than an answer within the output cap, with an event for each token. */
const MAX_ANSWER_BYTES = 8 * 1024 * 1024;
const GET_TIMEOUT_MS = 15_000;

const NETWORK_CAUSES: readonly (readonly [RegExp, string])[] = [
  [/ECONNREFUSED/, "Nothing listens there: start the server, or check the port."],
  [/ENOTFOUND|EAI_AGAIN/, "That host name is not known."],
  [/CERT|SIGNATURE/, "Its certificate is not trusted; NODE_EXTRA_CA_CERTS adds an authority."],
  [/EPROTO|ERR_SSL|HPE_|ECONNRESET/, "Check that it is running, and http:// against https://."],
];

export class Wire {
  readonly sent = { requests: 0, tokens: 0 };
  readonly #upstream: Upstream;
  readonly #budget: Budget;
  readonly #isAnthropic: boolean;
  readonly #answers = new Map<string, RawAnswer>();

  constructor(upstream: Upstream, budget: Budget, isAnthropic = false) {
    this.#isAnthropic = isAnthropic;
    this.#upstream = upstream;
    this.#budget = budget;
  }

  /**
   * Posts a body, or else gets the path. Nothing is sent twice, so a request that the guard leaves
   * as it is costs no more.
   */
  async send(path: string, body?: string): Promise<RawAnswer> {
    const key = `${path} ${body}`;
    const answer = this.#answers.get(key) ?? (await this.#spend(path, body));
    this.#answers.set(key, answer);
    return answer;
  }

  async #spend(path: string, body: string | undefined): Promise<RawAnswer> {
    const { sent } = this;
    // No token is shorter than a byte. The server's own count takes this one's place.
    const most = Buffer.byteLength(body ?? "");
    if (sent.requests >= this.#budget.requests || sent.tokens + most > this.#budget.tokens) {
      throw new Halt("The checks stopped at the limit on requests and tokens.");
    }
    sent.requests++;
    const answer = await this.#exchange(path, body);
    const { inputTokens = most, refusal } = readAnswer(
      answer,
      path === "/messages" ? "messages" : "responses",
    );
    sent.tokens += inputTokens;
    if (body === undefined || ![402, 429].includes(answer.status)) return answer;
    throw new Halt(
      `The backend's rate limit or quota stopped the checks (${answer.status}).`,
      refusal,
    );
  }

  async #exchange(path: string, body: string | undefined): Promise<RawAnswer> {
    const upstream = this.#upstream;
    const ms = body === undefined ? GET_TIMEOUT_MS : this.#budget.msEach;
    const deadline = Date.now() + (ms ?? Infinity);
    const headers = {
      "user-agent": "callward-doctor",
      ...(body && { "content-type": "application/json" }),
      ...(this.#isAnthropic && { "anthropic-version": "2023-06-01" }),
    };
    const head = await upstream
      .send({
        method: body === undefined ? "GET" : "POST",
        target: path,
        // llama-server resets a connection that is used again straight after a stream.
        headers: { ...upstream.headersFor(headers), connection: "close" },
        body: body === undefined ? undefined : Buffer.from(body),
        onStart(request) {
          if (ms === undefined) return;
          const late = Object.assign(new Error("no answer"), { code: "ETIMEDOUT" });
          setTimeout(() => request.destroy(late), ms).unref();
        },
      })
      .catch((error: Error) => {
        const cause = NETWORK_CAUSES.find(([code]) => code.test(error.message))?.[1] ?? "";
        throw new Halt(`${error.message.replace(/\.?$/, ".")} ${cause}`.trim());
      });
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      for await (const chunk of head as AsyncIterable<Buffer>) {
        size += chunk.length;
        if (size > MAX_ANSWER_BYTES) break;
        chunks.push(chunk);
      }
    } catch {
      // An answer that breaks off by itself is judged by what came of it.
      if (Date.now() >= deadline) throw new Halt("An answer took too long.");
    }
    return {
      status: head.statusCode ?? 0,
      location: asText(head.headers.location),
      body: Buffer.concat(chunks),
      isWhole: head.complete,
    };
  }
}
