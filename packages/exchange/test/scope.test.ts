import { request, response } from "@callward/fixtures";
import { expect, test } from "vitest";
import { credentialScope, isCredential } from "../src/index.js";
import { mapStore, runTurn } from "./support/backend.js";
import { contextWith } from "./support/transports.js";

const scopeOf = (headers: Record<string, string>, query = "") =>
  credentialScope((name) => headers[name], { headerNames: Object.keys(headers), query });
const bearer = { authorization: "Bearer one" };

test.each<[string, boolean, (value: string) => string]>([
  ["authorization", true, (value) => scopeOf({ authorization: value })],
  ["x-goog-api-key", true, (value) => scopeOf({ "x-goog-api-key": value })],
  ["a gateway's token", true, (value) => scopeOf({ ...bearer, "x-auth-token": value })],
  ["?key", true, (value) => scopeOf({}, `?key=${value}`)],
  ["?code", true, (value) => scopeOf(bearer, `api-version=1&code=${value}`)],
  ["?sig alone", true, (value) => scopeOf({}, `sig=${value}`)],
  ["a bearer under any name", true, (value) => scopeOf({ "x-team": `Bearer ${value}` })],
  ["a signature beside a key", false, (value) => scopeOf({ ...bearer, "x-signature": value })],
  ["a cookie alone", true, (value) => scopeOf({ cookie: value })],
  ["a cookie beside a header's key", false, (value) => scopeOf({ ...bearer, cookie: value })],
  ["a cookie beside a query's key", false, (value) => scopeOf({ cookie: value }, "key=k")],
  ["idempotency-key", false, (value) => scopeOf({ "idempotency-key": value })],
  ["sec-websocket-key", false, (value) => scopeOf({ "sec-websocket-key": value })],
  ["x-callward-token", false, (value) => scopeOf({ "x-callward-token": value })],
  ["?starting_after", false, (value) => scopeOf({}, `starting_after=${value}`)],
  ["?cache_key", false, (value) => scopeOf({}, `cache_key=${value}`)],
])("%s separates callers: %s", (_, separates, scopeWith) => {
  expect(scopeWith("ann") !== scopeWith("bob")).toBe(separates);
  expect(scopeWith("ann")).toBe(scopeWith("ann"));
});

test.each([
  "code",
  "sig",
  "X-Amz-Signature",
  "x-password",
  "x-passwd",
  "db_pwd",
  "x-pass",
  "x-jwt",
  "apiKey",
  "x-authentication",
  "Cookie",
  "client_secret",
  "x-credentials",
  "access_code",
])("%s is a credential", (name) => expect(isCredential(name, "value")).toBe(true));

test.each(["api-version", "x-ms-useragent", "x-design", "x-bypass", "country-code", "x-signal"])(
  "%s is one only if it holds a bearer token",
  (name) => {
    expect(isCredential(name, "basic plan for all")).toBe(false);
    expect(isCredential(name, "Bearer value")).toBe(true);
  },
);

test.each<[Record<string, string>, string, string]>([
  [{ "x-goog-api-key": "k", "x-auth-user": "ann" }, "sig=s", "x-goog-api-key: k"],
  [{}, "code=c&sig=s", '["code","c"]'],
  [{ cookie: "a=b" }, "sig=s", "a=b"],
])("the stored scope of %j with ?%s stays", (headers, query, last) => {
  expect(scopeOf(headers, query)).toBe(`\n\n\n\n\n\n${last}`);
});

test("the order of credentials does not matter", () => {
  expect(scopeOf({ "a-key": "1", "b-key": "2" }, "key=3&token=4")).toBe(
    scopeOf({ "b-key": "2", "a-key": "1" }, "token=4&key=3"),
  );
});

test("a caller with an Authorization header keeps the keys of the first release", async () => {
  const store = mapStore();
  const headers = { ...bearer, "openai-project": "proj_1", cookie: "a=b", "idempotency-key": "1" };
  const context = contextWith({ store, scope: scopeOf(headers, "?api-version=1") });
  await runTurn("JSON", request(), [{ response: response([]) }], context);
  expect([...store.values.keys()]).toContain(
    "callward:response:ab554804a1c7a564346d29ae5a107bb5e0e589e7f76d11b5e4785fdba2151479",
  );
});
