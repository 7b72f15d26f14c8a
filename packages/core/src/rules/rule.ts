import type { CarryState } from "../carry.js";
import type { JsonObject } from "../json/values.js";
import type { Backend } from "../profiles/profile.js";
import type { Slot } from "../reply/slots.js";
import type { Catalog } from "../tools/catalog.js";
import type { Declared } from "../tools/declarations.js";
import type { Toolset } from "../tools/operation.js";
import type { Sightings } from "../tools/sightings.js";

/** `fix` changes traffic and reports it, `report` only reports, and `off` does neither. */
export type RuleMode = "fix" | "report" | "off";

/** What a rule found. It never holds arguments, message text or identifiers. */
export interface Finding {
  readonly rule: string;
  /** `skipped` means that the rule threw, and the traffic went on without it. */
  readonly action: "fixed" | "reported" | "skipped";
  /** The tool concerned. The backend or the client chose this text, so escape it for display. */
  readonly tool?: string;
  /** One sentence on what was wrong and what was done. */
  readonly message: string;
}

export interface Rule {
  readonly id: string;
  readonly summary: string;
}

/** The two halves of a finding's message. Without a remedy the rule only reports. */
export interface Explanation {
  readonly problem: string;
  readonly remedy?: string | undefined;
}

export interface CallContext extends Toolset, Sightings {
  /** How often the client has rejected each call, by key. */
  readonly rejections: ReadonlyMap<string, number>;
}

/** Where a call stands. */
export interface CallPlace {
  readonly responseId: string | undefined;
  /** Its position in the backend's output. */
  readonly position: number;
  /** The parsed event or response that holds it. */
  readonly document: unknown;
}

export interface CallChange extends Explanation {
  /** What takes the call's place: nothing, to hide it. Left out, the call stays. */
  readonly calls?: readonly JsonObject[];
  /** Ends the turn with this message. */
  readonly failure?: string;
}

/** A call rule at work on one response. */
export interface CallInspector {
  inspect(call: JsonObject, place: CallPlace): CallChange | undefined;
  /**
   * Whether the rule might change a custom call, going by its announcement alone.
   * If none might, the call streams live. Left out, `inspect` is asked about the announcement.
   */
  mayChange?(announced: JsonObject): boolean;
  /** Even the first call may be hidden, so the reasoning before it must wait. */
  readonly mayHideFirstCall?: boolean;
}

export interface BuiltInCallRule extends Rule {
  /** The rule reads only the call's name, so it also applies to a call that never finished. */
  readonly namesOnly?: true;
  start(context: CallContext): CallInspector;
}

/** Rewrites one declaration. History and `tool_choice` follow by themselves. */
export interface ToolRule extends Rule, Explanation {
  /** Gives `undefined` for no change, and `null` to drop the tool. */
  rewrite(tool: Declared, backend: Backend): Declared | null | undefined;
}

export interface RequestContext {
  /** The request as the client sent it, from which a part can be printed with its exact text. */
  readonly document: JsonObject;
  readonly backend: Backend;
  readonly carry: CarryState | undefined;
  readonly catalog: Catalog;
  readonly cacheKey: string | undefined;
  /** The backend's reason for refusing this same request a moment ago. */
  readonly refusal: string | undefined;
  /** Part of the history is on the server, so a call or an output may be out of sight. */
  readonly isPartial: boolean;
  readonly note: (explanation: Explanation, tool?: string) => void;
}

export interface RequestRule extends Rule {
  /** Gives the request itself for no change. */
  rewrite(request: JsonObject, context: RequestContext): JsonObject;
}

export interface HistoryRule extends Rule {
  /** The backend's words for the fault that this rule mends. */
  readonly refusal: RegExp;
  /** Other backends need what this rule removes, so only its own refusal brings it in. */
  readonly isBackendSpecific?: true;
  /** Gives the list itself for no change. */
  repair(input: readonly unknown[], context: RequestContext): readonly unknown[];
}

/** Mends the form of a reply. Each hook gives its argument back, or nothing, for no change. */
export interface StreamRule extends Rule, Explanation {
  event?(event: JsonObject, slot: Slot): JsonObject;
  /** Events that must come before this one. */
  before?(event: JsonObject, slot: Slot): readonly JsonObject[];
  /** Events that this item still lacks when the response ends. */
  closing?(slot: Slot, isCompleted: boolean): readonly JsonObject[];
  /** An item as the finished response lists it. */
  listed?(item: JsonObject, slot: Slot): JsonObject;
  /** The finished response, with the items that the client got. */
  response?(response: JsonObject, delivered: readonly JsonObject[]): JsonObject;
}
