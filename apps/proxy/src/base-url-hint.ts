import { describeApi } from "@callward/core/internal";
import { apiOf, routeOf } from "@callward/exchange";
import { withoutQuery } from "./target.js";

export const NOT_FOUND =
  "callward serves the API under /v1 and /backend-api/codex. Check the client's base URL.";

/** For a URL under none of callward's prefixes that is meant as a turn. It quotes nothing of it. */
export function baseUrlHint(url: string): string | undefined {
  const route = routeOf("POST", withoutQuery(url));
  return (
    route &&
    `The request was for ${describeApi(apiOf(route)).path}, but not under /v1. Set the client's base URL to callward's address with /v1 after it.`
  );
}
