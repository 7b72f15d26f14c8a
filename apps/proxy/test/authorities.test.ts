// A backend under a company's own certificate authority.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:https";
import { type AddressInfo, connect, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { request, response } from "@callward/fixtures";
import {
  afterAll,
  afterEach,
  beforeEach,
  describe,
  expect,
  onTestFinished,
  test,
  vi,
} from "vitest";
import { startGuard } from "./support/rig.js";

const folder = mkdtempSync(join(tmpdir(), "callward-tls-"));
const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
const made = spawnSync("openssl", [
  ..."req -x509 -days 2 -nodes -newkey rsa:2048 -subj /CN=company".split(" "),
  "-addext",
  "subjectAltName=IP:127.0.0.1,DNS:backend.test",
  "-keyout",
  key,
  "-out",
  cert,
]);

afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => void vi.unstubAllEnvs());
beforeEach(() => {
  const names = Object.keys(process.env).filter((name) => /proxy$|CERT/i.test(name));
  for (const name of names) vi.stubEnv(name, "");
});

async function portOf(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

const startBackend = () =>
  portOf(
    createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, answer) =>
      answer.end(JSON.stringify(response([]))),
    ),
  );

const turnAt = async (host: string) => (await startGuard(`https://${host}/v1`)).send(request());

describe.skipIf(made.status !== 0)("with openssl", () => {
  test.each([
    ["CODEX_CA_CERTIFICATE", cert],
    ["SSL_CERT_FILE", cert],
    ["NODE_EXTRA_CA_CERTS", cert],
    ["SSL_CERT_DIR", folder],
  ])("an authority in %s is trusted", async (name, value) => {
    vi.stubEnv(name, value);
    expect((await turnAt(`127.0.0.1:${await startBackend()}`)).status).toBe(200);
  });

  test("so it is through a forward proxy's tunnel", async () => {
    const port = await startBackend();
    const forward = createHttpServer().on("connect", (_, socket) => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});
    });
    vi.stubEnv("HTTPS_PROXY", `http://127.0.0.1:${await portOf(forward)}`);
    vi.stubEnv("SSL_CERT_FILE", cert);
    expect((await turnAt("backend.test")).status).toBe(200);
  });

  test.each([
    ["", "name that one's PEM file in SSL_CERT_FILE"],
    [join(folder, "missing.pem"), "CODEX_CA_CERTIFICATE names no readable file"],
    [key, "CODEX_CA_CERTIFICATE names no readable file"],
  ])("any other is refused, with the cure (%#)", async (file, cure) => {
    vi.stubEnv("CODEX_CA_CERTIFICATE", file);
    const { status, text } = await turnAt(`127.0.0.1:${await startBackend()}`);
    expect([status, text]).toEqual([502, expect.stringContaining(cure)]);
  });
});
