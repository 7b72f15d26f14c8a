// Reads a refusal for the paths and words in it. What they mean depends on the request.
import { valueAt } from "../json/paths.js";
import { asObject, asText } from "../json/values.js";
import { isOverflow, RATE_LIMIT } from "../protocol/overflow.js";
import { readError } from "../protocol/errors.js";

/** A backend's answer to a request that it did not take. */
export interface Refusal {
  /** 200 for a response that failed before it had any output. */
  readonly status: number;
  /** The body, as parsed JSON or as text. In a stream, the `error` event or the failed response. */
  readonly body: unknown;
  /** Whether the answer has a `Retry-After` header. */
  readonly hasRetryAfter?: boolean | undefined;
}

export interface Reading {
  /** It came as a fault of the server's, which an outage would too. */
  readonly isFailure: boolean;
  /** It says that a later try may work. */
  readonly isPassing: boolean;
  /** The start of the message, with its code. */
  readonly text: string;
  /** The same without links, and without any list of what the backend takes. */
  readonly complaint: string;
  /** Each path as its steps, those of `param` first. */
  readonly paths: readonly (readonly string[])[];
  /** The words that may name a part of the request, quoted ones first. */
  readonly words: readonly string[];
  /** The words in a list of what the backend takes. */
  readonly accepted: readonly string[];
  /** It says that something is unknown or unsupported, and not merely wrong. */
  readonly isUnsupported: boolean;
}

/** The statuses under which a backend blames the request. */
const STATUSES = new Set([400, 404, 405, 415, 422]);

/** The cause comes first, and what follows may quote the request. */
const MAX_READ = 2000;

/** The descriptions in a quoted declaration are the client's words, and not the backend's. */
const QUOTED_PROSE = /"description": ?"(?:[^"\\]|\\.)*"?/g;

/** No change to the request may get round these. */
const DENIALS =
  /invalid prompt|content[_ ](filter|policy|management)|\w+_policy\b|usage polic|moderation|invalid_api_key|authentication_?error|permission_?denied|quota|billing|(credit|insufficient) balance|limit_reached|model_not_found|deployment_?not_?found|(invalid|unknown|no such) model\b|\bmodel\b.{0,100}(not found|does not exist)/i;

const PASSING = /temporar|try again|\bretry|overloaded|\bbusy\b|time[d -]*out/i;

const UNSUPPORTED =
  /\b(un(supported|known|recogni[sz]ed|expected|available)|extra|forbidden|disallowed|deprecated)|(\bnot|n't) (\w+ ){0,2}(support|allow|permit|accept|recogni|implement|available|enabled|valid|one of)|\bno (such|support)|cannot find field|不支持/i;
const INVALID =
  /\b(invalid|illegal|bad|expected|must|should|only|cannot|failed|rejected|refused|missing|required)\b/i;

/** A clause that lists what is welcome, up to its end or to what came in its place. */
const ACCEPTED =
  /(?:(?<!not |not an? )\b(?:supported|allowed|valid|accepted|permitted|available|possible) (?:\w+ )?(?:values?|types?|tools|roles|options|param\w*|fields|keywords|ones)\b|\b(?:expected|(?:must|should) be|one of|only|did you mean|use(?= \S+ instead))\b).*?(?=\.\s|[;)\n]|\b(?:but|got|received|found|not)\b|$)/gi;

/** Links, and names that the client chose, may spell anything. */
const ASIDES = /https?:\/\/\S+|context=\([^)]*\)|for (function|tool) (['"`])[^'"`]*\2/g;

/** Such as `tools[2].type`, `/input/0/id` and Python's `('body', 'tools', 2)`. */
const PATHS = /\('body',[^)]*\)|(?<![\w$])[\w$]+(?:\.?\[\d+\]|[./][\w$]+)+/g;

const NOUNS =
  "param(?:eter)?|field|argument|key|keyword|property|type|variant|tool|item|role|message|effort|value";
/** A bare word counts only where its form or its neighbours mark it as a name. */
const NAMES = [
  /(?<=['"`‘“])[\w$.-]+(?=\\?['"`’”])/g,
  new RegExp(
    `(?<=\\b(?:(?:${NOUNS})s?(?: supplied)?|support(?:ed)?|allowed):? )[\\w$.-]*\\w`,
    "gi",
  ),
  new RegExp(
    `(?<![\\w$.-])[\\w$.-]+(?=:? (?:(?:${NOUNS})s?\\b|(?:(?:is|are) )?(?:not |un)|extra ))`,
    "gi",
  ),
  /(?<=: )\w+(?=[.,;]|$)|(?<=^|: )\w+(?=:)/gm,
  /\$\w+|\b[a-z]+(?:[._][a-z]|[A-Z])(?:[\w.]*\w)?/g,
];

const stepsOf = (path: string): string[] => path.match(/[\w$-]+/g) ?? [];

/** The client mends such an error itself, by sending its whole history, and so gives nothing up. */
export const isAboutThread = (body: unknown): boolean =>
  (asText(valueAt(asObject(body) ?? {}, "error.details.error_code")) ?? "").startsWith("thread_");

/** Gives `undefined` for an error that no change to the request can, or may, get round. */
export function readRefusal({ status, body }: Refusal): Reading | undefined {
  const isFailure = status >= 500 || status === 200;
  const error = readError(body) ?? { message: "", code: "", type: "", params: [] };
  if (!(isFailure || STATUSES.has(status)) || isOverflow(error)) return undefined;
  if (isAboutThread(body)) return undefined;
  const message = error.message.slice(0, MAX_READ).replace(QUOTED_PROSE, "");
  const text = `${message}\n${error.code ?? ""}`;
  if ([DENIALS, RATE_LIMIT].some((denial) => denial.test(`${text} ${error.type}`))) {
    return undefined;
  }

  const plain = message.replace(ASIDES, "");
  const complaint = plain.replace(ACCEPTED, "");
  const isPassing = PASSING.test(plain) || (isFailure && /unavailable/i.test(plain));
  const isUnsupported = UNSUPPORTED.test(text) && !isPassing;
  // A 404 or a failure has many other causes, and may name a part of the request by chance.
  const blamesRequest =
    error.type === "invalid_request_error" || (error.params.length > 0 && INVALID.test(plain));
  const points = status === 400 || status === 422 || isUnsupported || (isFailure && blamesRequest);
  const hasWords = points && (isUnsupported || INVALID.test(plain));
  const paths = points ? [...error.params, ...(complaint.match(PATHS) ?? [])].map(stepsOf) : [];
  const words = [
    ...NAMES.flatMap((name) => complaint.match(name) ?? []),
    ...paths.flatMap((steps) => steps.slice(-1)),
  ];
  return {
    isFailure,
    isPassing,
    text,
    complaint,
    paths,
    words: hasWords ? [...new Set(words)] : [],
    accepted: points ? (plain.match(ACCEPTED) ?? []).flatMap(stepsOf) : [],
    isUnsupported,
  };
}
