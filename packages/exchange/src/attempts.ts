// Sends a request until the backend accepts it or no cure is left.
import type { Decoder, Outgoing, Refusal, Reply, Turn } from "@callward/core";
import {
  asksForCompaction,
  type JsonObject,
  type NativeReply,
  nativeReplyOf,
} from "@callward/core/internal";
import { codeIn } from "./outcome.js";
import type { Edited } from "./request-body.js";
import { RequestError } from "./request-error.js";
import type { RequestState } from "./state/request-state.js";
import type { TurnRecorder } from "./turn-recorder.js";

/** What the start of the backend's answer says. */
export interface AnswerHead {
  /** `undefined` if the connection closed with no answer. */
  readonly status: number | undefined;
  /** The body of an error, parsed if it is JSON. Under status 200, a failure before any output. */
  readonly error?: unknown;
  readonly hasRetryAfter?: boolean | undefined;
  /** True if the error came with no status, and `status` only stands in for one. */
  readonly lacksStatus?: boolean;
  /** True if the transport could not send the request again now. */
  readonly isFinal?: boolean;
}

/** How far to read into a response, to see whether it fails. */
interface LookAhead {
  readonly holdMs: number;
  readonly awaitsCompaction: boolean;
}

const NO_LOOK: LookAhead = { holdMs: 0, awaitsCompaction: false };
/** Nobody watches a compaction stream, and Codex waits five minutes for an event. */
const COMPACTION_LOOK: LookAhead = { holdMs: 240_000, awaitsCompaction: true };

/** How a request reaches the backend. `Answer` is the transport's own kind of answer. */
export interface Transport<Answer> {
  /** Resolves once the answer has begun. With nothing `edited`, it sends the client's request as it came. */
  send(edited: Edited | undefined, path: string | undefined): Promise<Answer>;
  headOf(answer: Answer, look: LookAhead): AnswerHead | Promise<AnswerHead>;
  /** Lets go of an answer that the client will not get. */
  discard?(answer: Answer): void;
  /** Whether the client's request is compressed. */
  readonly isCompressed?: boolean | undefined;
}

/** One attempt's answer, and what guards it. */
export interface Sent<Answer> {
  readonly answer: Answer;
  readonly head: AnswerHead;
  readonly reply: Reply;
  readonly native?: NativeReply | undefined;
  readonly decoder?: Decoder | undefined;
}

/** What the attempts of one turn share. */
interface Sending<Answer> {
  readonly route: "create" | "input";
  readonly state: RequestState;
  readonly transport: Transport<Answer>;
  readonly recorder: TurnRecorder;
  /** Not set for a body that is no JSON object, which goes as it came, and once. */
  readonly print: ((outgoing: Outgoing) => Edited) | undefined;
}

/** Gives the answer that the client is to get, and discards the others. */
export async function sendTurn<Answer>(
  turn: Turn<JsonObject>,
  { route, state, transport, recorder, print }: Sending<Answer>,
): Promise<Sent<Answer>> {
  function sendCurrent(): Promise<Pick<Sent<Answer>, "answer" | "head">> {
    if (!print) return sendOnce(transport, recorder);
    const { outgoing } = turn;
    const edited = outgoing.json && print(outgoing);
    const look = route === "create" ? lookFor(turn, state) : NO_LOOK;
    return sendOnce(transport, recorder, { edited, path: outgoing.path, look });
  }

  /** The last refusal of an attempt that was no guess. The client gets it if the guesses fail. */
  let original: Sent<Answer> | undefined;
  let answered: Sent<Answer> | undefined;
  try {
    while (!turn.problem) {
      const { reply, decoder, isGuess } = turn;
      const native = nativeReplyOf(turn);
      const sent = { ...(await sendCurrent()), reply, native, decoder };
      const refusal = print && refusalIn(sent.head);
      if (!refusal && (isSuccess(sent.head) || !isGuess)) {
        if (isSuccess(sent.head) && route === "create") await state.accept(turn);
        return (answered = sent);
      }
      const spare = isGuess ? sent : original;
      if (spare) transport.discard?.(spare.answer);
      if (!isGuess) original = sent;
      const goesOn =
        refusal && (turn.refused(refusal, await state.recoverCarry(refusal)) || turn.problem);
      if (!goesOn) return (answered = original ?? sent);
    }
    throw new RequestError(turn.problem);
  } catch (error) {
    if (turn.isGuess && original) return (answered = original);
    throw error;
  } finally {
    if (original && original !== answered) transport.discard?.(original.answer);
  }
}

/** Makes one attempt, and records it. By default it sends the client's request as it came. */
export async function sendOnce<Answer>(
  transport: Transport<Answer>,
  recorder: TurnRecorder,
  {
    edited,
    path,
    look = NO_LOOK,
  }: { edited?: Edited | undefined; path?: string; look?: LookAhead } = {},
): Promise<Pick<Sent<Answer>, "answer" | "head">> {
  const endAttempt = recorder.beginAttempt();
  let head: AnswerHead | undefined;
  try {
    const answer = await transport.send(edited, path);
    head = await transport.headOf(answer, look);
    return { answer, head };
  } finally {
    endAttempt(head?.status, codeIn(head?.error));
  }
}

function lookFor(turn: Turn<JsonObject>, state: RequestState): LookAhead {
  if (state.isResumable) return NO_LOOK;
  return asksForCompaction(turn.request) ? COMPACTION_LOOK : { ...NO_LOOK, holdMs: state.holdMs };
}

export const isSuccess = ({ status }: AnswerHead): boolean =>
  status !== undefined && status >= 200 && status < 300;

/** `undefined` if the answer is none, or the request could not be sent again. */
function refusalIn(head: AnswerHead): Refusal | undefined {
  const { status, error: body, isFinal, hasRetryAfter, lacksStatus } = head;
  if (!status || body === undefined || isFinal) return undefined;
  return { status: lacksStatus ? 200 : status, body, hasRetryAfter };
}
