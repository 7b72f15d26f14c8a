import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import {
  classicRequest,
  functionCall,
  functionTool,
  replayedCommand,
  request,
  usage,
} from "@callward/fixtures";
import { fastify } from "fastify";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { callwardPlugin } from "../src/index.js";
import { clientsOf, eventually, startRig, startUpstream } from "./support/rig.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => [join(folder, "chromium"), join(folder, "chromium-browser")])
  .find((path) => existsSync(path));

if (!executablePath) {
  if (process.env.REQUIRE_TEST_TOOLS) throw new Error("There is no chromium on PATH.");
  process.stderr.write("Skipping the status page's browser tests: there is no chromium on PATH.\n");
}

const OFFLINE_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

describe.skipIf(!executablePath)("the status page in Chromium", { timeout: 120_000 }, () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: OFFLINE_FLAGS });
  }, 120_000);
  afterAll(() => browser.close());

  async function visit(url: string, options?: BrowserContextOptions) {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    // A breach of the content security policy is logged on the console.
    const complaints: string[] = [];
    const fetched: string[] = [];
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", ({ message }) => complaints.push(message));
    page.on("request", (sent) => fetched.push(sent.url()));
    page.setDefaultTimeout(45_000);
    await page.goto(url);
    const shows = (selector: string, text: string) =>
      eventually(async () => expect(await page.innerText(selector)).toContain(text));
    return { page, complaints, fetched, shows };
  }

  test("shows how to connect, follows traffic live, and says when the proxy is gone", async () => {
    const fault = replayedCommand();
    const { proxy, send } = await startRig({ script: [fault.output] });
    const { page, complaints, fetched, shows } = await visit(proxy.origin);
    await shows("[role=status]", "Waiting for a client");
    await shows("#connect", `base_url="${proxy.origin}/v1"`);

    await send(fault.request);
    await page.click(".turns summary");
    await shows(".inside", "dedupe on exec_command");
    await shows("[role=status]", "Traffic is flowing");
    expect(await page.locator("#rules .row > *").allInnerTexts()).toEqual(["dedupe", "1"]);
    expect(await page.isVisible("#connect pre >> nth=0")).toBe(false);
    expect(complaints).toEqual([]);
    expect(new Set(fetched)).toEqual(new Set([`${proxy.origin}/`]));

    await proxy.close();
    await shows("[role=status]", "The proxy does not answer");
    expect(await page.isVisible("#state")).toBe(false);
  });

  test("plots the cached share, and marks the break", async () => {
    const script = [0, 750, 100].map((cached) => ({
      output: [],
      fields: { usage: usage({ input: 1000, cached }) },
    }));
    const { proxy, send } = await startRig({ script });
    const body = classicRequest();
    for (const tools of [body.tools, body.tools, body.tools?.slice(1)]) {
      await send({ ...body, tools });
    }

    const { page } = await visit(proxy.origin);
    expect(await page.getAttribute("polyline", "points")).toBe(
      "0.00,100.00 50.00,25.00 100.00,90.00",
    );
    expect(await page.getAttribute(".break circle", "cx", { strict: true })).toBe("100.00%");
    expect(await page.getAttribute(".plot", "aria-label")).toContain("3 responses, 1 cache break");
  });

  test("has no point for a prewarm or an unknown count, and marks a break in a cut turn", async () => {
    const script = [
      { output: [], fields: { usage: usage({ input: 1000, cached: 500 }) } },
      { output: [], fields: { usage: { input_tokens: 1000, output_tokens: 1 } } },
      { output: [], fault: { kind: "reset", afterEvents: 1 } } as const,
    ];
    const { proxy, send, connect } = await startRig({ script });
    await (await connect()).turn(request({ generate: false }));
    const body = classicRequest();
    for (const tools of [body.tools, body.tools, body.tools?.slice(1)]) {
      await send({ ...body, tools });
    }

    const { page, shows } = await visit(proxy.origin);
    await shows("#plot", "3 responses");
    await shows("#turns", "cache unknown");
    await shows("#totals", "50%");
    expect(await page.getAttribute("polyline", "points")).toBe("0.00,50.00");
    expect(await page.getAttribute(".break line", "x1", { strict: true })).toBe("100.00%");
    await page.click(".turns summary");
    await shows(".incident", "a tool was removed (tools[0])");
    await shows(".incident", "the cost in tokens is unknown");
  });

  test.each([1280, 360])("says why turns fail, as text, in a window of %i px", async (width) => {
    const message = `<img src=x> \`a\` ${"w".repeat(150)}`;
    const script = [[], { status: 429, chunks: [JSON.stringify({ error: { message } })] }];
    const { proxy, send, upstream } = await startRig({ script });
    const { page, complaints, shows } = await visit(proxy.origin, {
      viewport: { width, height: 800 },
    });
    await send(request());
    await shows("[role=status]", "Traffic is flowing");
    await send(request({ model: message }));
    await shows("[role=status]", "The last turn failed");
    await shows("#alerts", "HTTP 429");
    await shows("#alerts", message);
    await page.click(".turns summary");
    await upstream.close();
    await send(request());
    await shows("#alerts", "could not reach");

    expect(await page.locator("img").count()).toBe(0);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
    const clipped = `[...document.querySelectorAll(".turns summary > *, details[open] .inside")]
      .filter((part) => part.scrollWidth > part.clientWidth + 1).length`;
    expect(await page.evaluate(clipped)).toBe(0);
    expect(complaints).toEqual([]);
  });

  test("tells a reader with the wrong token what to do", async () => {
    const { proxy } = await startRig({}, { token: "t" });
    const { shows } = await visit(proxy.origin, {
      httpCredentials: { username: "", password: "wrong" },
    });
    await shows("main", "give the token as the password");
  });

  test("shows a hostile tool name as text, within a phone's width", async () => {
    const name = `<img src=x onerror="alert(1)">\u202e${"w".repeat(60)}`;
    const call = functionCall(name);
    const { proxy, send } = await startRig(
      { backend: "vllm", script: [[call, call]] },
      { sideEffects: ["*"] },
    );
    const { page, complaints, shows } = await visit(proxy.origin, {
      viewport: { width: 320, height: 640 },
    });
    await send(request({ tools: [functionTool(name)] }));
    await page.click(".turns summary");
    await shows(".tool", name.replace("\u202e", "\\u{202e}"));
    expect(await page.locator("img").count()).toBe(0);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(320);
    expect(complaints).toEqual([]);
  });

  test("works by keyboard, keeps focus through an update, and can be paused", async () => {
    const { proxy, send } = await startRig();
    const { page, fetched, shows } = await visit(proxy.origin);
    await send(request({ model: "first" }));
    await shows("#turns", "first");
    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await send(request({ model: "second" }));
    await shows("#turns", "second");
    expect(await page.innerText("details[open] > :focus")).toContain("first");

    await page.clock.install();
    await page.reload();
    for (const key of ["Tab", "Space"]) await page.keyboard.press(key);
    await page.clock.runFor(10_000);
    const before = fetched.length;
    await page.clock.runFor(10_000);
    expect(fetched).toHaveLength(before);
    await page.keyboard.press("Space");
    await page.clock.runFor(10_000);
    await eventually(() => expect(fetched.length).toBeGreaterThan(before));
  });

  test("follows the colour scheme", async () => {
    const { page } = await visit((await startRig()).proxy.origin);
    async function red(colorScheme: "light" | "dark", property: string) {
      await page.emulateMedia({ colorScheme });
      const colour = await page.evaluate<string>(`getComputedStyle(document.body).${property}`);
      return Number(/\d+/.exec(colour)?.[0]);
    }
    expect((await red("light", "backgroundColor")) - (await red("light", "color"))).toBeGreaterThan(
      180,
    );
    expect((await red("dark", "color")) - (await red("dark", "backgroundColor"))).toBeGreaterThan(
      180,
    );
  });

  test.each(["/llm", "/llm/"])(
    "is live at %s under a plugin's prefix and a token",
    async (path) => {
      const app = fastify({ forceCloseConnections: true });
      onTestFinished(() => app.close());
      const { url: upstream } = await startUpstream();
      await app.register(callwardPlugin, { prefix: "/llm", upstream, token: "t" });
      const origin = await app.listen({ host: "127.0.0.1", port: 0 });

      const { shows } = await visit(origin + path, {
        httpCredentials: { username: "", password: "t" },
      });
      await shows("#connect", `OPENAI_BASE_URL="${origin}/llm/v1`);
      const headers = { "x-callward-token": "t" };
      await clientsOf(origin).send(request(), { path: "/llm/v1/responses", headers });
      await shows("[role=status]", "Traffic is flowing");
    },
  );
});
