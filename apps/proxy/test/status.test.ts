// What the status page's route does without a browser.
import { request } from "@callward/fixtures";
import { fastify } from "fastify";
import { expect, onTestFinished, test, vi } from "vitest";
import { callwardPlugin } from "../src/index.js";
import { startRig, startUpstream } from "./support/rig.js";

test("the policy allows nothing but the page's own script, style and origin", async () => {
  const { headers } = await (await startRig()).get("/");
  expect(headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'sha256-[^' ]+'; style-src 'sha256-[^' ]+';/,
  );
});

test("a token guards the page, and a browser is asked for it", async () => {
  const { get } = await startRig({}, { token: "planted-token" });
  expect(await get("/")).toMatchObject({
    status: 401,
    headers: { "www-authenticate": 'Basic realm="callward"' },
  });
  const { status, text } = await get("/", { "x-callward-token": "planted-token" });
  expect(status).toBe(200);
  expect(text).not.toContain("planted-token");
});

test("a Host that means something to a shell stays out of the commands", async () => {
  const { get } = await startRig();
  const { text } = await get("/", { host: "[::1%a]" });
  expect(text).not.toContain("%a");
  expect(text).toContain("http://HOST:PORT/v1");
});

test("traffic stops counting as flowing after a quiet minute", async () => {
  const { send, get } = await startRig();
  await send(request());
  vi.setSystemTime(Date.now() + 5 * 60_000);
  onTestFinished(() => void vi.useRealTimers());
  expect((await get("/")).text).toContain("Last request 5 min ago");
});

test("an application that embeds the proxy keeps its own home page", async () => {
  const app = fastify().get("/", () => "home");
  onTestFinished(() => app.close());
  await app.register(callwardPlugin, { upstream: (await startUpstream()).url });
  expect((await app.inject("/")).body).toBe("home");
});
