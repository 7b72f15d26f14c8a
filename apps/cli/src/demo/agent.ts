import { once } from "node:events";
import { type IncomingMessage, request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";
import { fromSse, type Item, outputFor, readStory, type RequestBody } from "@callward/fixtures";

/** What a client did with the replies that it got. */
export interface Session {
  /** The shell commands that it would have run. The demo runs none. */
  readonly ran: string[];
  /** The names of the calls that it had no tool for. */
  readonly rejected: string[];
  /** The backend's reason, if it turned a request down. */
  refusal?: string;
  isFinished: boolean;
}

/** The answer to a call that the agent has a tool for. */
export const RAN = "Exit code: 0";

const MAX_TURNS = 10;

/** Sends one request, and gives the items of its streamed reply, or the reason for a refusal. */
export async function ask(baseUrl: string, body: RequestBody): Promise<Item[] | string> {
  // `agent: false` bypasses Node's global HTTP agent, which may follow `HTTP_PROXY`.
  const options = { method: "POST", agent: false, headers: { "content-type": "application/json" } };
  const sent = httpRequest(`${baseUrl}/responses`, options).end(JSON.stringify(body));
  const [answer] = (await once(sent, "response")) as [IncomingMessage];
  const received = await text(answer);
  if (answer.statusCode === 200) return readStory(fromSse(received));
  const { error } = JSON.parse(received) as { error: { message: string } };
  return `HTTP ${answer.statusCode}: ${error.message}`;
}

/** Answers calls as Codex does, until the model has no more or the turns run out. */
export async function runAgent(baseUrl: string, request: RequestBody): Promise<Session> {
  const session: Session = { ran: [], rejected: [], isFinished: false };
  const input = [...(request.input as Item[])];
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const output = await ask(baseUrl, { ...request, input });
    if (typeof output === "string") return { ...session, refusal: output };
    const calls = output.filter(({ call_id }) => call_id !== undefined);
    if (calls.length === 0) return { ...session, isFinished: true };
    input.push(...output, ...calls.map((call) => outputFor(call, dispatch(call, session))));
  }
  return session;
}

function dispatch(call: Item, { ran, rejected }: Session): string {
  const command = commandOf(call);
  if (command !== undefined) {
    ran.push(command);
    return RAN;
  }
  const name = routedName(call);
  rejected.push(name);
  return `unsupported ${call.type === "custom_tool_call" ? "custom tool call" : "call"}: ${name}`;
}

/** Codex joins a namespace and a name with nothing between them. */
const routedName = ({ namespace, name }: Item): string =>
  `${typeof namespace === "string" && namespace !== "functions" ? namespace : ""}${String(name)}`;

/** The shell command in a call to one of the agent's two tools. */
export function commandOf(call: Item): string | undefined {
  const source = { exec_command: call.arguments, exec: call.input }[routedName(call)];
  return typeof source === "string" ? /"cmd":"([^"]*)"/.exec(source)?.[1] : undefined;
}
