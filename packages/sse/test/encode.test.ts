import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { encodeFrame, replaceData } from "../src/index.js";
import { anyStream, bytes, seeded, split, text } from "./support.js";

describe("encodeFrame", () => {
  test.each([
    { fields: { data: "" }, want: "data: \n\n" },
    { fields: { event: "e", data: " a" }, want: "event: e\ndata:  a\n\n" },
    { fields: { data: "a\r\nb\rc\n" }, want: "data: a\ndata: b\ndata: c\ndata: \n\n" },
  ])("encodes $fields", ({ fields, want }) => {
    expect(text(encodeFrame(fields))).toBe(want);
  });

  test("refuses an event name that would add a field", () => {
    expect(() => encodeFrame({ event: "e\ndata: x", data: "" })).toThrow(TypeError);
  });
});

describe("replaceData", () => {
  test.each([
    [": hi\nevent: e\ndata: old\nid: 1\n\n", "new", ": hi\nevent: e\ndata: new\nid: 1\n\n"],
    ["\uFEFFdata: old\r\n\r\n", "a\nb", "\uFEFFdata: a\r\ndata: b\r\n\r\n"],
    ["data: a\nevent: e\rdata: b\n\n", "new", "event: e\rdata: new\n\n"],
    ["data:old\n\n", "a\n b", "data:a\ndata:  b\n\n"],
    ["event: e\rdata: old", "a\nb", "event: e\rdata: a\rdata: b"],
    ["event: e\n\n", "new", "event: e\ndata: new\n\n"],
  ])("in %j with %j", (stream, data, want) => {
    expect(split([stream]).map((frame) => text(replaceData(frame, data)))).toEqual([want]);
  });

  test("keeps a line that is not UTF-8", () => {
    const comment = [0x3a, 0xff, 0x0a];
    const [frame] = split([Uint8Array.from([...comment, ...bytes("data: a\n\n")])]);
    expect([...replaceData(frame!, "b")]).toEqual([...comment, ...bytes("data: b\n\n")]);
  });

  test("changes nothing but the data of any stream", () => {
    const anyData = fc.string({ unit: fc.constantFrom("a", " ", "\n", ":", "é") });
    fc.assert(
      fc.property(anyStream, anyData, (stream, data) => {
        const frames = split([stream]);
        const edited = split(
          frames.map((frame) => (frame.data === undefined ? frame.raw : replaceData(frame, data))),
        );
        expect(edited.map((frame) => [frame.event, frame.id, frame.data])).toEqual(
          frames.map((frame) => [
            frame.event,
            frame.id,
            frame.data === undefined ? undefined : data,
          ]),
        );
      }),
      seeded,
    );
  });
});
