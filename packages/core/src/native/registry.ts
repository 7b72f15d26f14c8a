import { responses } from "../dialects/responses.js";
import type { JsonObject } from "../json/values.js";
import type { OwnError } from "../problem.js";
import type { ApiName } from "../needs/needs.js";
import { chatApi } from "./chat/api.js";
import { NativeDialect } from "./dialect.js";
import { messagesApi } from "./messages/api.js";

/** The APIs besides Responses that a client may speak. */
export const NATIVE_DIALECTS: readonly NativeDialect[] = [chatApi, messagesApi].map(
  (api) => new NativeDialect(api),
);

const DIALECT = Symbol("dialect");

const dialectNamed = (api: ApiName | undefined): NativeDialect | undefined =>
  NATIVE_DIALECTS.find(({ name }) => name === api);

/** A request in the form that the rules and `Guard.open` take. A Responses request is in that form already. */
export function viewOf(request: JsonObject, api: ApiName | undefined): JsonObject {
  const dialect = dialectNamed(api);
  return dialect ? Object.assign(dialect.view(request), { [DIALECT]: dialect }) : request;
}

/** `undefined` for a request that is no view. */
export const dialectOfView = (request: JsonObject): NativeDialect | undefined =>
  (request as { [DIALECT]?: NativeDialect })[DIALECT];

/** An API's name as users know it, and its path under the base URL. */
export const describeApi = (api: ApiName): { readonly title: string; readonly path: string } =>
  dialectNamed(api)?.api ?? { title: "Responses", path: responses.path };

/** An error in the shape that this API's clients show. Responses has that of Chat Completions. */
export const errorBodyFor = (api: ApiName | undefined, error: OwnError): JsonObject =>
  (dialectNamed(api)?.api ?? chatApi).errorBody(error);
