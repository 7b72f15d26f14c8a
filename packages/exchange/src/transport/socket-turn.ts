import { asObject, asText, isTerminal, type JsonObject } from "@callward/core/internal";
import type { AnswerHead } from "../attempts.js";
import { decoder, encoder } from "../json.js";
import type { Limits } from "../limits.js";
import type { Pipeline } from "../pipeline.js";
import { type Framing, Relay } from "../relay.js";
import { type Edited, RequestBody } from "../request-body.js";

const MESSAGES: Framing<Uint8Array> = {
  endsAtError: true,
  isStream: false,
  bytesOf: (message) => message,
  open: (message) => ({ frame: message, text: decoder.decode(message) }),
  encode: (text) => encoder.encode(text),
};

/** Whether an event answers a `response.steer` or `response.inject`, and not a request. */
const isAside = ({ type }: JsonObject): boolean =>
  /^response\.(steer|inject)/.test(asText(type) ?? "");

/** Whether an event shows that the backend has taken a request, or has refused it. */
export const isAnswer = (event: JsonObject): boolean =>
  /^(response\.|error$)/.test(asText(event.type) ?? "") && !isAside(event);

export interface SocketAnswer extends AnswerHead {
  readonly message?: Uint8Array;
  readonly event?: JsonObject;
}

/**
 * A turn on a WebSocket. The pipeline sends a request and awaits its answer, but a socket only
 * delivers messages. This class hands the pipeline the message that is its answer.
 */
export class SocketTurn {
  readonly pipeline: Pipeline;
  phase: "sent" | "streaming" | "over" = "sent";
  /** Set once the pipeline has its last answer. */
  relay: Relay<Uint8Array> | undefined;
  /** The message that the client is to get first. After a guess that failed, it is an earlier refusal. */
  answered: SocketAnswer | undefined;
  #giveAnswer: (head: SocketAnswer) => void = () => {};
  #waiter: { resolve(): void; reject(error: unknown): void } | undefined;

  constructor(pipeline: Pipeline) {
    this.pipeline = pipeline;
  }

  /** Resolves once the request has been sent. */
  start(
    body: RequestBody,
    send: (edited: Edited | undefined) => void,
    limits: Limits,
  ): Promise<void> {
    const step = this.#nextStep();
    const sendAndWait = (edited: Edited | undefined): Promise<SocketAnswer> =>
      new Promise((resolve) => {
        this.#giveAnswer = resolve;
        send(edited);
        this.#waiter?.resolve();
      });
    this.pipeline.send(body, { send: sendAndWait, headOf: (head) => head }).then(
      ({ reply, answer }) => {
        this.answered = answer;
        this.relay = new Relay(reply, this.pipeline, MESSAGES, limits);
        this.#waiter?.resolve();
      },
      (error: unknown) => {
        this.phase = "over";
        this.#waiter?.reject(error);
      },
    );
    return step;
  }

  /** Resolves once the request has been sent again, or `relay` is set. */
  answer(head: SocketAnswer): Promise<void> {
    const step = this.#nextStep();
    this.#giveAnswer(head);
    return step;
  }

  /** Whether an event belongs to the next response in the lane, and no longer to this one. */
  isFollowedBy(event: JsonObject): boolean {
    if (this.phase !== "over") {
      return this.phase === "streaming" && event.type === "response.created";
    }
    const id = asObject(event.response)?.id;
    const isOwnEnd = isTerminal(event) && event.response !== undefined && id === this.responseId;
    return isAnswer(event) && !isOwnEnd;
  }

  get responseId(): unknown {
    return asObject(this.relay?.reply.response)?.id;
  }

  #nextStep(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiter = { resolve, reject };
    });
  }
}
