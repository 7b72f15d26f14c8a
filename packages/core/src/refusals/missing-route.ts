import { readError } from "../protocol/errors.js";
import { isAboutThread, type Refusal } from "./read-refusal.js";

/** How servers and gateways say that they have no such path. A missing item or store reads otherwise. */
const NO_ROUTE =
  /^\W*(40[45]\W*)?((page|file|resource|route|path|endpoint|url) )?not[ _]found\W*$|^\s*<(!doctype|html)|(unknown|invalid|no such|unrecognized|unsupported) (request )?(url|route|path|endpoint)|no route|\/responses(?![/\w])|not (allowed|implemented)\W*$/i;

/** A gateway may have the route, and say so for a model that it serves only by chat. */
const NO_API =
  /unsupported_api_for_model|(not|n't) support(ed)? (\w+ ){0,2}\/?(v1\/)?responses|responses (api|endpoint) (is )?(not |un)support/i;

/** Whether a refusal says that there is no Responses API here. */
export function isMissingRoute({ status, body }: Refusal, model: unknown): boolean {
  const { message = "", code = "" } = readError(body) ?? {};
  const text = message.slice(0, 1000);
  if ([400, 404].includes(status) && NO_API.test(`${text} ${code}`)) return true;
  if (![404, 405, 501].includes(status) || isAboutThread(body)) return false;
  const namesModel =
    /\b(model|deployment)/i.test(`${text} ${code}`) ||
    text.split(/[\s'"`]/).includes(String(model));
  return !namesModel && (text === "" || NO_ROUTE.test(text));
}
