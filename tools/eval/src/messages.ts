// Reads what the model wrote, from either API, whole or streamed.
import { parseJson } from "@callward/core";
import { asObject, asText, type JsonObject, objectsIn } from "@callward/core/internal";

export interface Call {
  readonly name: string;
  /** JSON text, or the input of a custom tool. */
  readonly args: string;
}

/** One reply of the model, as the server sent it or as the agent took it. */
export interface Message {
  readonly text: string;
  readonly calls: readonly Call[];
}

export interface Reply extends Message {
  readonly inputTokens: number;
  readonly outputTokens: number;
}

export const jsonLines = (text: string): JsonObject[] =>
  objectsIn(text.split("\n").map((line) => parseJson(line.replace(/^data:/, ""))));

export const textIn = (parts: unknown): string =>
  objectsIn(parts)
    .map(({ text }) => asText(text) ?? "")
    .join("");

/** The call in an item of the Responses API, if it is one. */
export function callIn({ type, name, arguments: args, input }: JsonObject): Call[] {
  if (type !== "function_call" && type !== "custom_tool_call") return [];
  return [{ name: String(name), args: asText(args ?? input) ?? "" }];
}

export function readReply(body: string): Reply {
  const whole = asObject(parseJson(body));
  let text = "";
  let usage: JsonObject = {};
  const calls: Call[] = [];
  for (const event of whole ? [whole] : jsonLines(body)) {
    usage = asObject(event.usage ?? asObject(event.response)?.usage) ?? usage;
    if (event.type === "response.output_text.delta") text += asText(event.delta) ?? "";
    if (event.type === "response.output_item.done") {
      calls.push(...callIn(asObject(event.item) ?? {}));
    }
    const [choice] = objectsIn(event.choices);
    const { content, tool_calls } = asObject(choice?.delta ?? choice?.message) ?? {};
    text += asText(content) ?? "";
    for (const part of objectsIn(tool_calls)) {
      const { name, arguments: args } = asObject(part.function) ?? {};
      // Only the first piece of a streamed call has its name.
      const call = (asText(name) ? undefined : calls.pop()) ?? {
        name: asText(name) ?? "",
        args: "",
      };
      calls.push({ ...call, args: call.args + (asText(args) ?? "") });
    }
  }
  return {
    text,
    calls,
    inputTokens: Number(usage.input_tokens ?? usage.prompt_tokens ?? 0),
    outputTokens: Number(usage.output_tokens ?? usage.completion_tokens ?? 0),
  };
}
