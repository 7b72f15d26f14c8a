import { chainOf } from "../../carry.js";
import type { RequestRule } from "../request-rule.js";

export const noChains: RequestRule = {
  id: "no-chains",
  summary: "Answer a chained request with an error, where the backend keeps no history.",
  rewrite(request, { report, reject }) {
    const chain = chainOf(request);
    if (!chain) return request;
    const param = chain.kind === "conversation" ? "conversation" : "previous_response_id";
    const problem = `The backend keeps no history, so with \`${param}\` the model would lose the conversation`;
    report({ problem, remedy: "the request got an error" });
    reject({
      code: "callward_no_chains",
      message: `${problem}. Leave it out, and send all earlier items in \`input\`.`,
    });
    return request;
  },
};
