// What a tool's name suggests that it does. It is a guess, so it never puts a tool on the
// side-effect list.
import type { ToolIdentity } from "../protocol/identity.js";

const WAITS = /(^|_)(a?wait|poll|sleep|status|watch)(_|$)/;
/** An agent's own checklist counts as a read: to update it changes no other call's result. */
const READS =
  /^(cat|check|describe|fetch|find|get|glob|grep|list|lookup|ls|query|read|search|tree|view)(_|$)|(^|_|web)(fetch|search)$|(_|todo)read$|^(update_plan|todo_?write)$/;

/** In snake case, without the server that a flattened name starts with. */
const ownName = ({ name }: ToolIdentity): string =>
  (name.split(/__|\./).at(-1) ?? name).replace(/(?<=[a-z])(?=[A-Z])|-/g, "_").toLowerCase();

export const isNamedAsWait = (tool: ToolIdentity): boolean => WAITS.test(ownName(tool));

export const isNamedAsRead = (tool: ToolIdentity): boolean => READS.test(ownName(tool));
