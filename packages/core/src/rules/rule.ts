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
  /** Set for what is to be expected, such as a rewrite that each request gets. Any other finding is an incident. */
  readonly isRoutine?: true;
}

export interface Rule {
  readonly id: string;
  readonly summary: string;
  /** What it does, every request to such a backend gets. An explanation may say otherwise. */
  readonly isRoutine?: boolean | undefined;
  /** Where no profile asks for it, it runs in `report` mode, and is not off. */
  readonly reportsByDefault?: true;
  /** It can change nothing, so `fix` means `report`. */
  readonly onlyReports?: true;
}

/** The two halves of a finding's message. */
export interface Explanation {
  readonly problem: string;
  /** What the rule does about it in `fix` mode. Left out, it does nothing. */
  readonly remedy?: string | undefined;
  readonly isRoutine?: boolean | undefined;
}
