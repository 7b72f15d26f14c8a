import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { repairNumbers } from "../src/repairs/numbers.js";

const name = fc.constantFrom("a", "b", "timeout_ms");
const type = fc.constantFrom("integer", "number", "string", "object", "array", "null");
const few = <T>(each: fc.Arbitrary<T>) => fc.array(each, { minLength: 1, maxLength: 2 });

function schemas(depth: number, references: readonly string[]): fc.Arbitrary<unknown> {
  const leaf = fc.oneof(
    { weight: 4, arbitrary: fc.constant({ type: "integer" }) },
    { weight: 4, arbitrary: type.map((one) => ({ type: one })) },
    fc.constantFrom(true, false, {}, { const: "1" }, { type: ["integer", "string"] }),
    ...references.map(($ref) => fc.constant({ $ref })),
  );
  if (depth === 0) return leaf;
  const inner = schemas(depth - 1, references);
  const named = (key: fc.Arbitrary<string>) => fc.dictionary(key, inner, { maxKeys: 2 });
  const some = (keywords: Record<string, fc.Arbitrary<unknown>>) =>
    fc.record(keywords, { requiredKeys: [] });
  const shapes = {
    properties: named(name),
    patternProperties: named(fc.constantFrom("^a", "_ms$", "^(a|b)+$")),
    additionalProperties: inner,
    prefixItems: few(inner),
    items: inner,
  };
  return fc.oneof(
    leaf,
    { weight: 3, arbitrary: some(shapes) },
    some({ type, anyOf: few(inner), properties: shapes.properties }),
    some({ oneOf: few(inner), allOf: few(inner) }),
    some({ if: inner, else: inner, not: inner, unevaluatedProperties: inner }),
  );
}

/** As text, since `1.0` has no parsed form of its own. */
function values(depth: number): fc.Arbitrary<string> {
  const scalar = fc.constantFrom('"1"', '"2.0"', '"1.5"', "1", "2.0", "1.5", "1e2", "null");
  if (depth === 0) return scalar;
  const inner = values(depth - 1);
  const members = few(fc.tuple(name, inner)).map((all) => all.map(([k, v]) => `"${k}":${v}`));
  return fc.oneof(
    scalar,
    few(inner).map((elements) => `[${elements.join()}]`),
    members.map((all) => `{${all.join()}}`),
  );
}

test("arguments that are valid never change in value", () => {
  const ajv = new Ajv2020({ strict: false, validateSchema: false, code: { optimize: false } });
  const roots = fc.record({
    allOf: fc.tuple(schemas(2, ["#/$defs/shared"])),
    $defs: fc.record({ shared: schemas(1, []) }),
  });
  const texts = fc.sample(values(2), { seed: 11, numRuns: 150 });
  const seen = { valid: 0, madeValid: 0 };
  for (const schema of fc.sample(roots, { seed: 11, numRuns: 400 })) {
    const isValid = ajv.compile(schema);
    for (const sent of texts) {
      const repaired = repairNumbers(sent, schema);
      if (!isValid(JSON.parse(sent))) {
        if (isValid(JSON.parse(repaired))) seen.madeValid++;
        continue;
      }
      seen.valid++;
      if (repaired === sent) continue;
      expect(JSON.parse(repaired), JSON.stringify(schema)).toEqual(JSON.parse(sent));
    }
  }
  // A rule that did nothing, or samples that are never valid, would pass the check above.
  expect(seen.valid).toBeGreaterThan(10_000);
  expect(seen.madeValid).toBeGreaterThan(500);
});
