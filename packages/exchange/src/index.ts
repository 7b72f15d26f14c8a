export type { ExchangeContext, ModelFacts, RequestCodec, TurnTap } from "./context.js";
export { DEFAULT_LIMITS, LimitError, type Limits } from "./limits.js";
export { RequestError } from "./request-error.js";
export { credentialScope, isCredential } from "./state/scope.js";
export { createMemoryStore, type MemoryStoreOptions, type Store } from "./state/store.js";
export { SESSION_HEADERS } from "./threads/find-thread.js";
export type { BodyFilter } from "./transport/body-filter.js";
export {
  guardHttp,
  type HttpRequest,
  type HttpResult,
  routeOf,
  type SendOptions,
  targetFor,
} from "./transport/http.js";
export { guardSocket, type SocketEnds, type SocketGuard } from "./transport/socket.js";
export { apiOf } from "./turn-record.js";
export type {
  Attempt,
  Outcome,
  Route,
  TokenUsage,
  TurnDetails,
  TurnProgress,
  TurnRecord,
  TurnStart,
} from "./turn-record.js";
export { type BackendLessons, lessonsIn } from "./state/memories.js";
