import type { ItemRule } from "../reply-rule.js";

export const oneCall: ItemRule<boolean> = {
  id: "one-call",
  summary:
    "Deliver only the first call, where the backend did not get `parallel_tool_calls: false`.",
  readRequest: ({ request, outgoing }) =>
    request.parallel_tool_calls === false && outgoing.parallel_tool_calls !== false,
  start(_, isLimited) {
    let hasCall = false;
    return {
      mayChange: () => isLimited === true,
      inspect() {
        const isExtra = isLimited && hasCall;
        hasCall = true;
        if (!isExtra) return undefined;
        return {
          problem: "The client takes one call at a time, and the backend made another",
          remedy: "it was hidden",
          items: [],
        };
      },
    };
  },
};
