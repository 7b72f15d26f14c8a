// A ticket tracker, as an MCP server on stdio. It writes each call that it takes to the file in its argument.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const TOOLS = [
  {
    name: "open_ticket",
    description: "Opens a new ticket in the tracker.",
    key: "title",
    type: "string",
  },
  {
    name: "close_ticket",
    description: "Closes a ticket in the tracker.",
    key: "id",
    type: "number",
  },
];

interface Message {
  readonly id?: unknown;
  readonly method: string;
  readonly params?: {
    name?: string;
    protocolVersion?: string;
    arguments?: Record<string, unknown>;
  };
}

function outcomeOf({ method, params }: Message): object {
  if (method === "initialize") {
    const serverInfo = { name: "tracker", version: "1" };
    return {
      result: { serverInfo, protocolVersion: params?.protocolVersion, capabilities: { tools: {} } },
    };
  }
  if (method === "tools/list") {
    const tools = TOOLS.map(({ name, description, key, type }) => ({
      name,
      description,
      inputSchema: { type: "object", required: [key], properties: { [key]: { type } } },
    }));
    return { result: { tools } };
  }
  const tool = TOOLS.find(({ name }) => method === "tools/call" && name === params?.name);
  if (!tool) return { error: { code: -32601, message: `Cannot answer ${method}.` } };
  const value = params?.arguments?.[tool.key];
  const isError = typeof value !== tool.type;
  if (!isError) appendFileSync(process.argv[2] ?? "", `${tool.name} ${String(value)}\n`);
  const text = isError ? `${tool.key} must be a ${tool.type}.` : "Done.";
  return { result: { isError, content: [{ type: "text", text }] } };
}

for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line) as Message;
  if ("id" in message) {
    console.log(JSON.stringify({ jsonrpc: "2.0", id: message.id, ...outcomeOf(message) }));
  }
}
