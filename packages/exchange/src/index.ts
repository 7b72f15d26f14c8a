export type { BodyFilter } from "./body-filter.js";
export type { ExchangeContext, TokenUsage } from "./context.js";
export { guardHttp, type HttpRequest, type HttpResult, type Route, routeOf } from "./http.js";
export { DEFAULT_LIMITS, LimitError, type Limits } from "./limits.js";
export { guardSocket, type SocketEnds, type SocketGuard } from "./socket.js";
export { createMemoryStore, type MemoryStoreOptions, type Store } from "./store.js";
export { credentialScope } from "./scope.js";
