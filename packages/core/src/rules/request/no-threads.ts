import { chainOf } from "../../carry.js";
import { NO_THREADS_CODE } from "../../problem.js";
import type { RequestRule } from "../request-rule.js";

export const noThreads: RequestRule = {
  id: "no-threads",
  summary: "Have the client send its whole history, where the backend ignores `thread`.",
  dialects: ["messages"],
  rewrite(request, { report, reject }) {
    if (!chainOf(request)) return request;
    const problem =
      "The backend keeps no history, so with `thread` the model would lose the conversation";
    report({ problem, remedy: "the client was asked for all of it" });
    reject({
      code: NO_THREADS_CODE,
      message: `${problem}. Leave it out, and send all earlier messages, as Anthropic's tool runner now does by itself.`,
    });
    return request;
  },
};
