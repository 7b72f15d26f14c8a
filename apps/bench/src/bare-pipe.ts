// The baseline: the least that a Node proxy can do. It looks at nothing.
import { Agent, createServer, request } from "node:http";
import { connect } from "node:net";

const host = "127.0.0.1";
const [port, upstreamPort] = process.argv.slice(2).map(Number) as [number, number];
const agent = new Agent({ keepAlive: true });

createServer({ keepAliveTimeout: 600_000 }, (incoming, outgoing) => {
  const { url: path, method, headers } = incoming;
  const forwarded = request(
    { host, port: upstreamPort, path, method, headers, agent },
    (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    },
  );
  incoming.pipe(forwarded);
})
  .on("upgrade", ({ url, headers }, client) => {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
    const upstream = connect({ host, port: upstreamPort, noDelay: true });
    upstream.write(`GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    for (const socket of [client, upstream]) socket.on("error", () => socket.destroy());
    client.pipe(upstream).pipe(client);
  })
  .listen(port, host);
