import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import {
  classicRequest,
  execCommand,
  functionCall,
  functionTool,
  replayedCommand,
  replayOf,
  request,
  usage,
} from "@callward/fixtures";
import { fastify } from "fastify";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { callwardPlugin } from "../src/index.js";
import {
  clientsOf,
  eventually,
  startGuard,
  startRig,
  startUpstream,
  tokenFile,
} from "./support/rig.js";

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
    await shows("#connect", `base_url='${proxy.origin}/v1'`);

    await send(fault.request);
    await page.click(".turns summary");
    await shows(".inside", "dedupe on exec_command");
    await shows("[role=status]", "Traffic is flowing");
    expect(await page.locator("#rules .row > *").allInnerTexts()).toEqual(["dedupe", "1"]);
    expect(await page.isVisible("#connect pre >> nth=0")).toBe(false);
    expect(complaints).toEqual([]);
    expect(new Set(fetched.map((url) => url.split("?")[0]))).toEqual(new Set([`${proxy.origin}/`]));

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
    for (const key of ["Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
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

  describe.each([1280, 360])("in a window of %i px", (width) => {
    async function open(url: string, options?: BrowserContextOptions) {
      const visited = await visit(url, { viewport: { width, height: 800 }, ...options });
      const { page } = visited;
      async function filter(words: string) {
        await page.fill("#filter", words);
        await page.keyboard.press("Enter");
        await page.waitForURL(({ searchParams }) => searchParams.get("q") === words);
      }
      const rowIds = () =>
        page.locator("#rows > li").evaluateAll((rows) => rows.map(({ id }) => id));
      const fits = async () =>
        expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
      return { ...visited, filter, rowIds, fits };
    }

    const push = execCommand("git push");
    const idOf = ({ headers }) => headers["x-callward-request-id"];

    test("a slow turn has a row with its age and what it waits for, also after a failure", async () => {
      let answer;
      const slow = new Promise<[]>((resolve) => (answer = resolve));
      const { proxy, send, upstream } = await startRig({
        script: [{ status: 429, chunks: ["{}"] }, () => slow],
      });
      const { page, shows, fits } = await open(proxy.origin);
      await send(request());
      const sent = send(request());
      await eventually(() => expect(upstream.turns).toHaveLength(2));
      vi.setSystemTime(Date.now() + 60_000);
      onTestFinished(() => void vi.useRealTimers());
      await shows("[role=status]", "A turn is running");
      await shows("#rows > :first-child", "Waiting for the backend to answer");
      await shows("#rows > :first-child", "1 min");
      await fits();

      await page.click("#rows summary");
      answer([]);
      await sent;
      await shows("details[open] > :focus", "completed");
      expect(await page.locator("#rows > li").count()).toBe(2);
    });

    test("a prewarm alone leaves the proxy idle", async () => {
      const { proxy, connect } = await startRig();
      const { page, shows } = await open(proxy.origin);
      await (await connect()).turn(request({ generate: false }));
      await shows("#rows", "completed");
      expect(await page.innerText("#state")).toBe("Idle");
    });

    test.each([
      ["a repair", "dedupe", { script: () => [push, replayOf(push)] }, {}],
      ["a lowering", "lower-custom-tools", {}, { profile: "functions-only" }],
    ])("each of 50 turns with %s can be found", async (_, rule, mock, options) => {
      const { proxy, send } = await startRig(mock, options);
      const ids = [];
      for (let turn = 0; turn < 50; turn++) ids.unshift(idOf(await send(classicRequest())));
      const { page, shows, filter, rowIds, fits } = await open(proxy.origin);
      await filter(rule);
      const found = await rowIds();
      for (const extent of ["21 to 40 of 50", "41 to 50 of 50"]) {
        await page.click("#older");
        await shows("#extent", extent);
        found.push(...(await rowIds()));
      }
      expect(found).toEqual(ids);
      await fits();
    });

    test("an open turn stays, with focus and selection, while more arrive", async () => {
      const { proxy, send } = await startRig();
      const id = idOf(await send(request()));
      const { page, shows, rowIds, complaints } = await open(proxy.origin);
      await page.click("#rows summary");
      await page.evaluate(
        `getSelection().selectAllChildren(document.querySelector(".inside dd:last-child"))`,
      );
      for (let turn = 0; turn < 30; turn++) await send(request());
      await shows("#extent", "of 31 turns");
      expect((await rowIds()).at(-1)).toBe(id);
      expect(await page.innerText("details[open] > :focus")).toContain(id.slice(0, 8));
      expect(await page.evaluate("getSelection().toString()")).toBe(id);

      await page.click("details[open] > summary");
      await page.click("h1");
      await eventually(async () => expect(await rowIds()).not.toContain(id));
      expect(complaints).toEqual([]);
    });

    test("the plot's mark leads to its cause, after 20 more incidents", async () => {
      const script = (_, turn) => ({
        output: turn < 2 ? [push] : [push, replayOf(push)],
        fields: { usage: usage({ input: 1000, cached: 500 }) },
      });
      const { proxy, send } = await startRig({ script });
      const body = classicRequest();
      await send(body);
      for (let turn = 0; turn <= 25; turn++) {
        await send({ ...body, tools: body.tools?.slice(0, -1) });
      }
      const { page, shows, fits } = await open(proxy.origin);
      await page.click(".break circle");
      await shows("details[open] .incident", "a tool was removed");
      await fits();
    });

    test("a turn is found by its request id, time or token, and names its API and dropped tool", async () => {
      const { proxy, send } = await startRig(
        {},
        { profile: "functions-only", tokenFile: tokenFile("ada = SECRET-1", "bo = SECRET-2") },
      );
      const [ada, bo] = ["SECRET-1", "SECRET-2"].map((token) => ({ "x-callward-token": token }));
      onTestFinished(() => void vi.useRealTimers());
      vi.setSystemTime(new Date(2030, 0, 1, 9, 14, 3));
      const first = idOf(
        await send(request({ tools: [{ type: "web_search" }] }), { headers: ada }),
      );
      vi.setSystemTime(new Date(2030, 0, 1, 14, 3, 0));
      const chat = { model: "m", messages: [{ role: "user", content: "Hi." }] };
      const second = idOf(await send(chat, { path: "/v1/chat/completions", headers: bo }));

      const { page, shows, filter, rowIds, fits } = await open(proxy.origin, {
        httpCredentials: { username: "", password: "SECRET-1" },
      });
      expect(await page.innerText("#rows summary")).toMatch(
        new RegExp(`14:03:0\\d.*Chat API · token bo.*${second.slice(0, 8)}`, "s"),
      );
      for (const [words, id] of [
        ["14:03", second],
        ["9:14", first],
        ["token-less", undefined],
        ["bo chat", second],
        [first, first],
      ]) {
        await filter(words);
        expect(await rowIds(), words).toEqual(id ? [id] : []);
      }
      await shows("details[open]", "drop-tools on web_search");
      expect(await page.content()).not.toContain("SECRET");
      await fits();
    });

    test("after a restart with another token, the page says that it needs the token", async () => {
      const { proxy, upstream, send } = await startRig({}, { token: "old" });
      const { page, shows, fits } = await open(proxy.origin.replace("//", "//me:old@"));
      await send(request(), { headers: { "x-callward-token": "old" } });
      await shows("[role=status]", "Traffic is flowing");
      await proxy.close();
      await shows("[role=status]", "The proxy does not answer");
      await startGuard(upstream.url, { token: "new", port: Number(new URL(proxy.origin).port) });
      await shows("[role=status]", "This page needs the token");
      expect(await page.isVisible("text=Load it again")).toBe(true);
      await fits();
    });

    test("a post without /v1 gets a hint about the base URL", async () => {
      const { proxy, send } = await startRig();
      const { shows, fits } = await open(proxy.origin);
      for (const path of ["/responses", "/chat/completions", "/messages"]) {
        const { status, json } = await send(request(), { path: `${path}?key=SECRET` });
        expect([status, json.error.message]).toEqual([
          404,
          expect.stringMatching(/base URL.*\/v1/),
        ]);
        await shows("#alerts", `for ${path}, but not under /v1. Set the client's base URL`);
      }
      await fits();
    });

    test("the first command on Ollama declares a provider whose id Codex leaves free", async () => {
      const { proxy } = await startRig({ backend: "ollama" }, { profile: undefined });
      const { page, fits } = await open(proxy.origin);
      expect(await page.innerText("#connect p:has(+ pre)")).toContain("Ollama");
      expect(await page.innerText("#connect pre")).toContain("model_provider=callward");
      await fits();
    });
  });

  test("a filter that is markup stays text", async () => {
    const words = `"><img src=x>`;
    const { page, complaints } = await visit(
      `${(await startRig()).proxy.origin}/?q=${encodeURIComponent(words)}`,
    );
    expect([await page.inputValue("#filter"), await page.locator("img").count()]).toEqual([
      words,
      0,
    ]);
    expect(complaints).toEqual([]);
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
