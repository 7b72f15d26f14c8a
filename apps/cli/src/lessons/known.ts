import type { Switches } from "@callward/core";
import { UsageError } from "../exit.js";

/** One thing that is known of a model on an upstream. Also an element of `--json`. */
export interface Known {
  /** The host. Older releases stored neither it nor the model. */
  readonly upstream: string | undefined;
  readonly model: string | undefined;
  /** Set if it also holds for any other name of a model there. */
  readonly isForAnyModel?: boolean;
  readonly source: "refusal" | "doctor" | "launcher";
  readonly switches: Switches;
  /** What was found, and what is done about it. */
  readonly message: string;
  /** In milliseconds since the epoch. */
  readonly time: number;
}

export type Filter = (known: Pick<Known, "upstream" | "model" | "isForAnyModel">) => boolean;

/** @param upstream A base URL, or a host as the list shows it. */
export function filterFor(upstream: string | undefined, model: string | undefined): Filter {
  const host = upstream === undefined ? undefined : hostIn(upstream);
  const name = model?.trim();
  if (name === "") throw new UsageError("--model: expected a name, but it is empty");
  return (known) =>
    (host === undefined || host === sameHost(known.upstream ?? "")) &&
    (name === undefined || name === known.model || known.isForAnyModel === true);
}

const sameHost = (host: string): string => host.replace(/^localhost(?=:|$)/, "127.0.0.1");

function hostIn(text: string): string {
  const url = text.includes("://") ? text : `http://${text.trim()}`;
  if (URL.canParse(url) && /^https?:$/.test(new URL(url).protocol)) {
    return sameHost(new URL(url).host);
  }
  throw new UsageError("--upstream: expected a base URL, or a host such as 127.0.0.1:8000");
}
