import type { Finding } from "@callward/core";
import { RequestError } from "@callward/exchange";
import { printable } from "@callward/proxy/internal";
import { EXIT } from "../exit.js";
import { InputError } from "../input/error.js";
import { counted, describeFinding, print, printAsJson, tell } from "../terminal.js";
import { Progress } from "./progress.js";
import { Tally } from "./tally.js";

const LINE_FEED = 0x0a;

/** Where in a file: the line of a rollout, or the entry of a HAR file. Both count from 1. */
interface Spot {
  readonly line?: number;
  readonly entry?: number;
}

/** Gathers and shows what `check` finds. */
export class Report {
  readonly tally: Tally = new Tally();
  readonly progress: Progress;
  /** Kept only for `--json`, which prints them last. */
  readonly #findings: (Finding & Spot & { readonly file: string })[] = [];
  readonly #unexamined: { readonly file: string; readonly message: string }[] = [];
  readonly #errors: InputError[] = [];
  readonly #isJson: boolean;
  readonly #isFixing: boolean;
  readonly #stream: NodeJS.WriteStream;
  #files = 0;
  #found = 0;
  #hasIncident = false;
  #isInLine = false;

  constructor({ json = false, fix = false }: { readonly json?: boolean; readonly fix?: boolean }) {
    // Repaired content may end within a line, which the next step would erase.
    this.progress = new Progress(process.stderr.isTTY && !(fix && process.stdout.isTTY));
    this.#isJson = json;
    this.#isFixing = fix;
    this.#stream = fix ? process.stderr : process.stdout;
  }

  /** Gives the listener for the findings in one file. */
  listenerFor(file: string, spot: Spot = {}): (finding: Finding) => void {
    const place = file + (spot.line ? `:${spot.line}` : spot.entry ? `, entry ${spot.entry}` : "");
    return (finding) => {
      this.#found++;
      this.#hasIncident ||= !finding.isRoutine;
      if (this.#isJson) return void this.#findings.push({ file, ...spot, ...finding });
      this.progress.clear();
      print([`${printable(place)}: ${describeFinding(finding, this.#stream)}`], this.#stream);
    };
  }

  /** Counts a file in which something was examined. */
  addFile(): void {
    this.#files++;
  }

  /** Says that a file was understood, but has nothing that a rule could look at. */
  addUnexamined(file: string, message: string): void {
    this.#unexamined.push({ file, message });
    this.progress.clear();
    if (!this.#isJson) tell(`${file}: ${message}`);
  }

  /** With `--fix`, prints the content of a file as the guard repaired it. */
  addRepaired(bytes: Uint8Array): void {
    if (!this.#isFixing || bytes.length === 0) return;
    if (this.#isInLine) process.stdout.write("\n");
    process.stdout.write(bytes);
    this.#isInLine = bytes.at(-1) !== LINE_FEED;
  }

  /** Runs `step`, and reports an unreadable file without stopping the check of the others. */
  async attempt(file: string, step: () => Promise<void>): Promise<void> {
    try {
      await step();
    } catch (cause) {
      const error = cause instanceof RequestError ? new InputError(file, cause.message) : cause;
      if (!(error instanceof InputError)) throw error;
      this.addError(error);
    }
  }

  addError(error: InputError): void {
    this.#errors.push(error);
    this.progress.clear();
    tell(error.message);
  }

  get hasErrors(): boolean {
    return this.#errors.length > 0;
  }

  /** Ends the output, and gives the exit code. */
  finish(): number {
    this.progress.clear();
    const { requests, responses, calls } = this.tally;
    if (this.#isJson) {
      const examined = { files: this.#files, requests, responses, calls };
      printAsJson(
        { findings: this.#findings, errors: this.#errors, examined, unexamined: this.#unexamined },
        this.#stream,
      );
    } else if (this.#files > 0) {
      const found = this.#found === 0 ? "No findings" : counted(this.#found, "finding");
      const examined = `${counted(requests, "request")}, ${counted(responses, "response")} and ${counted(calls, "call")}`;
      const gaps = this.#errors.length + this.#unexamined.length;
      const rest = gaps > 0 ? ` Not examined: ${counted(gaps, "input")}, named above.` : "";
      print(
        [`${found} in ${counted(this.#files, "file")}. Examined ${examined}.${rest}`],
        process.stderr,
      );
    }
    if (this.hasErrors) return EXIT.misuse;
    return this.#hasIncident ? EXIT.findings : EXIT.clean;
  }
}
