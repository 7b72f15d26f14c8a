// An MCP server on stdio whose side effects can be counted. Usage: node ledger-server.js FILE
// Plain JavaScript, because Codex starts it with Node and no build step.
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [file] = process.argv.slice(2);

const TOOLS = {
  record: {
    description: "Adds one line to the ledger.",
    inputSchema: { type: "object", required: ["line"], properties: { line: { type: "string" } } },
    run({ line }) {
      appendFileSync(file, `${line}\n`);
      return "Recorded.";
    },
  },
  read: {
    description: "Shows the ledger.",
    inputSchema: { type: "object", properties: {} },
    annotations: { readOnlyHint: true },
    run: () => `The ledger reads: ${readFileSync(file, "utf8")}`,
  },
};

function outcomeOf({ method, params }) {
  if (method === "initialize") {
    const serverInfo = { name: "ledger", version: "0" };
    return {
      result: { serverInfo, protocolVersion: params.protocolVersion, capabilities: { tools: {} } },
    };
  }
  if (method === "tools/list") {
    return { result: { tools: Object.entries(TOOLS).map(([name, tool]) => ({ name, ...tool })) } };
  }
  if (method === "tools/call" && Object.hasOwn(TOOLS, params.name)) {
    return {
      result: { content: [{ type: "text", text: TOOLS[params.name].run(params.arguments) }] },
    };
  }
  return { error: { code: -32601, message: `Cannot answer ${method}.` } };
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (!("id" in message)) return;
  process.stdout.write(
    `${JSON.stringify({ jsonrpc: "2.0", id: message.id, ...outcomeOf(message) })}\n`,
  );
});
