import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { finished } from "node:stream/promises";
import { createFrameSplitter } from "@callward/sse";
import { WebSocket } from "ws";

/** Makes exchanges through one port. It fails unless exactly the expected events arrive. */
export interface Client {
  exchange(watch?: Watch): Promise<void>;
  close(): void;
}

interface Watch {
  /** Takes the place of the turn's own request. */
  readonly sending?: Sending;
  readonly onFirstEvent?: () => void;
  /** Slows the backend, which shares the client's process. A proxy then costs more for each event. */
  readonly onEvent?: (index: number) => void;
}

export interface Sending {
  readonly body: Buffer;
  readonly headers?: Record<string, string>;
}

export interface Turn extends Sending {
  /** Default: that of Responses. */
  readonly path?: string;
  /** The JSON text of each event of the reply. */
  readonly messages: readonly string[];
  /** Takes out of an event what is new in each exchange. */
  readonly mask?: (text: string) => string;
}

const DEADLINE_MS = 120_000;

function checker(
  { messages, mask = (text) => text }: Turn,
  onEvent?: (index: number) => void,
): { take(text?: string): void; missing(): number } {
  let count = 0;
  return {
    take(text = "") {
      if (mask(text) !== messages[count]) {
        throw new Error(`Event ${count} did not arrive as it was sent.`);
      }
      onEvent?.(count);
      count++;
    },
    missing: () => messages.length - count,
  };
}

export function sseClient(port: number, turn: Turn): Client {
  const agent = new Agent({ keepAlive: true, timeout: 4000 });
  return {
    async exchange({ sending = turn, onFirstEvent, onEvent } = {}) {
      const headers = {
        "content-type": "application/json",
        authorization: "Bearer bench",
        ...sending.headers,
      };
      const signal = AbortSignal.timeout(DEADLINE_MS);
      const outgoing = request({
        host: "127.0.0.1",
        port,
        path: turn.path ?? "/v1/responses",
        method: "POST",
        headers,
        agent,
        signal,
      });
      const [answer] = (await once(outgoing.end(sending.body), "response")) as [IncomingMessage];
      const splitter = createFrameSplitter();
      const events = checker(turn, onEvent);
      const unread: Buffer[] = [];
      function read(): void {
        for (const chunk of unread.splice(0)) {
          for (const { data } of splitter.push(chunk)) events.take(data);
        }
      }
      if (onFirstEvent) answer.once("data", onFirstEvent);
      answer.on("data", (chunk: Buffer) => unread.push(chunk));
      if (onEvent) answer.on("data", read);
      await finished(answer);
      read();
      if (events.missing() > 0) {
        throw new Error(`Status ${answer.statusCode}, with ${events.missing()} events missing.`);
      }
    },
    close: () => agent.destroy(),
  };
}

export function socketClient(port: number, turn: Turn): Client {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/v1/responses`, { perMessageDeflate: false });
  const opened = once(socket, "open");
  return {
    async exchange({ sending = turn, onFirstEvent, onEvent } = {}) {
      await opened;
      const received: Buffer[] = [];
      if (onFirstEvent) socket.once("message", onFirstEvent);
      socket.on("message", (message: Buffer) => {
        onEvent?.(received.length);
        if (received.push(message) === turn.messages.length) socket.emit("whole");
      });
      socket.send(sending.body, { binary: false });
      await once(socket, "whole", { signal: AbortSignal.timeout(DEADLINE_MS) });
      socket.removeAllListeners("message");
      const events = checker(turn);
      for (const message of received) events.take(message.toString());
    },
    close: () => socket.terminate(),
  };
}
