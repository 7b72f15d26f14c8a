import { createParser } from "eventsource-parser";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createFrameSplitter, type Frame, FrameTooLargeError } from "../src/index.js";
import { anyStream, bytes, seeded, split, text } from "./support.js";

const view = ({ raw, event, data, id }: Frame) => ({ raw: text(raw), event, data, id });

describe("fields", () => {
  test.each([
    { name: "all three", stream: "event: e\nid: 7\ndata: a\n\n", event: "e", id: "7", data: "a" },
    { name: "several data lines", stream: "data: a\rdata\r\ndata:b\n\n", data: "a\n\nb" },
    { name: "one leading space removed", stream: "data:  a\n\n", data: " a" },
    { name: "a comment", stream: ": data: a\n\n" },
    { name: "a longer field name", stream: "database: a\n\n" },
    { name: "the last event name", stream: "event: a\nevent: b\n\n", event: "b" },
    { name: "an id with NUL ignored", stream: "id: 1\nid: \0\n\n", id: "1" },
    { name: "a BOM at the start", stream: "\uFEFFdata: a\n\n", data: "a" },
    { name: "an unterminated frame", stream: "event: e\ndata: a", event: "e", data: "a" },
  ])("$name", ({ stream, event, data, id }) => {
    expect(split([stream]).map(view)).toEqual([{ raw: stream, event, data, id }]);
  });

  test("a BOM after the start is part of a field name", () => {
    const frames = split(["data: a\n\n\uFEFFdata: b\n\n"]);
    expect(frames.map((frame) => frame.data)).toEqual(["a", undefined]);
  });
});

describe("frame ends", () => {
  test.each([
    ["data: a\n\n", "data: b\n\n"],
    ["data: a\r\n\r\n", "data: b\r\n\r\n"],
    ["data: a\r\r", "data: b\r\r"],
    ["data: a\n\r", "\ndata: b\n\n"],
    ["data: a\n\n", "\n"],
  ])("%j then %j each come out with their last byte", (...frames) => {
    const splitter = createFrameSplitter();
    for (const frame of frames) {
      const pushes = [...bytes(frame)].map((byte) => splitter.push(Uint8Array.of(byte)));
      expect(pushes.at(-1)?.map(({ raw }) => text(raw))).toEqual([frame]);
    }
    expect(splitter.end()).toEqual([]);
  });

  test("a frame within one chunk is not copied", () => {
    const chunk = bytes("data: a\n\ndata: b\n\n");
    expect(split([chunk]).map(({ raw }) => raw.buffer === chunk.buffer)).toEqual([true, true]);
  });

  test("a 30 MB frame arrives whole from small chunks", () => {
    const chunks = Array.from<Uint8Array>({ length: 300_000 }).fill(bytes("x".repeat(100)));
    const frames = split(["data: ", ...chunks, "\n\n"]);
    expect(frames.map((frame) => frame.data?.length)).toEqual([30_000_000]);
  });
});

describe("the size limit", () => {
  test("admits a frame of exactly that size", () => {
    expect(split(["data: a\n\ndata", ": b\n\n"], { maxFrameBytes: 9 })).toHaveLength(2);
  });

  test("stops a frame that has not ended, and stays stopped", () => {
    const splitter = createFrameSplitter({ maxFrameBytes: 9 });
    splitter.push(bytes("data: "));
    expect(() => splitter.push(bytes("long"))).toThrow(expect.objectContaining({ limit: 9 }));
    expect(() => splitter.push(bytes("\n\n"))).toThrow(FrameTooLargeError);
  });

  test("delivers the frames before the long one", () => {
    const splitter = createFrameSplitter({ maxFrameBytes: 9 });
    const frames = splitter.push(bytes("data: a\n\ndata: long\n\ndata: b\n\n"));
    expect(frames.map((frame) => frame.data)).toEqual(["a"]);
    expect(() => splitter.end()).toThrow(FrameTooLargeError);
  });

  test.each([0, -1, Number.NaN])("cannot be %d", (maxFrameBytes) => {
    expect(() => createFrameSplitter({ maxFrameBytes })).toThrow(RangeError);
  });
});

describe("for any stream", () => {
  test("every chunking gives the same frames and the same bytes", () => {
    const sizes = fc.array(fc.nat(6), { maxLength: 60, size: "max" });
    fc.assert(
      fc.property(anyStream, sizes, (stream, lengths) => {
        const whole = bytes(stream);
        let at = 0;
        const chunks = lengths.map((length) => whole.subarray(at, (at += length)));
        const frames = split([...chunks, whole.subarray(at)]).map(view);
        expect(frames).toEqual(split([whole]).map(view));
        expect(frames.map(({ raw }) => raw).join("")).toBe(stream);
      }),
      seeded,
    );
  });

  test("the events are those that eventsource-parser reads", () => {
    fc.assert(
      fc.property(anyStream, (stream) => {
        const expected: unknown[] = [];
        const parser = createParser({ onEvent: (message) => expected.push(message) });
        // The oracle drops an unterminated frame and leaves the BOM to the text decoder.
        parser.feed(new TextDecoder().decode(bytes(`${stream}\n\n\n`)));
        const events = split([stream]).filter((frame) => frame.data !== undefined);
        expect(events.map(({ event, data, id }) => ({ event, data, id }))).toEqual(expected);
      }),
      seeded,
    );
  });
});
