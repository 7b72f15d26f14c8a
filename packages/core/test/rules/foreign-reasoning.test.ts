import { request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { said, testRequestRule } from "../support/request.js";

const thought = (id: string, fields = {}) => ({ type: "reasoning", id, summary: [], ...fields });
const sealed = (id: string, encrypted_content: string) => thought(id, { encrypted_content });
const reply = { type: "message", role: "assistant", content: "Done." };
const history = (...thoughts: object[]) => thoughts.flatMap((each) => [said("Go."), each, reply]);
const guard = createGuard();

/** The reasoning that is left after these refusals, and the repairs that they brought. */
function after(thoughts: object[], refusals: string[], memories = {}, fields = {}) {
  const turn = guard.open(request({ input: history(...thoughts), ...fields }), { memories });
  for (const body of refusals) turn.refused({ status: 400, body });
  const ids = turn.request.input.flatMap(({ id }) => id ?? []);
  turn.accepted();
  return { ids, repairs: turn.remember(memories) };
}

const undecrypted = (name: string) => `The encrypted content ${name} could not be verified.`;
const [own, a, b] = [
  sealed("rs_own", "OWN-1"),
  sealed("rs_a", "gAAAA-a"),
  sealed("rs_b", "gAAAA-b"),
];

testRequestRule("foreign-reasoning", {
  changes: {},
  leaves: { "reasoning that was not refused": [history(own, thought("rs_1"))] },
});

test.each(["gAAA...AA-a", "for item rs_a"])("%s takes its like with it, and no other", (name) => {
  expect(after([own, a, sealed("rs_own2", "OWN-2"), b], [undecrypted(name)]).ids).toEqual([
    "rs_own",
    "rs_own2",
  ]);
});

test("what the backend writes afterwards stays, however it looks", () => {
  const { repairs } = after([a], [undecrypted("gAAA...AA-a")]);
  expect(after([a, b], [], repairs).ids).toEqual(["rs_b"]);
});

test("hundreds of items that look unlike each other take two refusals", () => {
  const many = Array.from({ length: 300 }, (_, n) => sealed(`rs_${n}`, `${n}-blob`));
  const refusals = ["rs_0", "rs_1"].map((id) => undecrypted(`for item ${id}`));
  expect(after([own, ...many], refusals).ids).toEqual(["rs_own"]);
});

test("a refused compaction costs no reasoning", () => {
  const compaction = { type: "compaction", id: "cmp_1", encrypted_content: "gAAAA-c" };
  expect(after([compaction, a], [undecrypted("gAAA...AA-c")]).ids).toEqual(["cmp_1", "rs_a"]);
});

test("reasoning as text goes, in later turns too", () => {
  const text = (id: string) => thought(id, { content: [{ type: "reasoning_text", text: "Hm." }] });
  const { repairs } = after([text("rs_1")], ["Invalid 'input[1].content': array too long."]);
  expect(after([text("rs_1"), own, text("rs_2")], [], repairs).ids).toEqual(["rs_own"]);
});

test.each([
  [false, ["rs_own"]],
  [true, ["rs_1", "rs_own"]],
])("with store %s, reasoning that is not found leaves %j", (store, ids) => {
  const thoughts = [thought("rs_1"), thought("rs_2"), own];
  expect(after(thoughts, ["Item with id 'rs_2' not found."], [], { store }).ids).toEqual(ids);
});
