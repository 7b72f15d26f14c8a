// What callward's commands need of the proxy. It is no part of the public API.
export { holdsKey, isLoopback, TOKEN_HEADER } from "./access.js";
export { identifyUpstream } from "./backend/identify-upstream.js";
export { isOpenAi } from "./backend/vendor.js";
export { isSameBackend, OPENAI_URL, publicPart } from "./base-url.js";
export { fileLayer, readText } from "./config/file.js";
export { PROJECT_FILE, userConfigFile } from "./config/find-files.js";
export { heldCredentials } from "./config/held-credentials.js";
export { checkLayer } from "./config/load.js";
export { resolveConfig } from "./config/resolve.js";
export { withRuleModule } from "./config/rule-module.js";
export { snakeCase } from "./config/spelling.js";
export { grantTrust, revokeTrust } from "./config/trust.js";
export { failureOf } from "./monitor/failure.js";
export { LessonList, type UsedLesson } from "./monitor/lessons.js";
export { listen } from "./server.js";
export { mainUpstreamOf, type Upstream } from "./transport/upstream.js";
export { printable } from "./monitor/log.js";
export { decompress } from "./transport/encoding.js";
