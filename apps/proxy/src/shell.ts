// Writes the commands that callward prints: for PowerShell on Windows, and for a POSIX shell elsewhere.

export interface Shell {
  /** One word, whatever it holds. */
  readonly quote: (word: string) => string;
  /** A variable's value, inside double quotes. */
  readonly valueOf: (name: string) => string;
  /** Sets variables for this session. A value goes in double quotes. */
  readonly set: (variables: Readonly<Record<string, string>>) => string;
  /** Runs a command with one more variable. */
  readonly runWith: (name: string, value: string, command: string) => string;
  /** Ends a line on which the command goes on. */
  readonly lineBreak: string;
}

const POSIX: Shell = {
  quote: (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`),
  valueOf: (name) => `$${name}`,
  set: (variables) =>
    ["export", ...Object.entries(variables).map(([name, value]) => `${name}="${value}"`)].join(" "),
  runWith: (name, value, command) => `${name}="${value}" ${command}`,
  lineBreak: "\\",
};

const POWERSHELL: Shell = {
  // PowerShell also takes typographic quotes for quotes.
  quote: (word) => (/^[\w%+=:./\\-]+$/.test(word) ? word : `'${word.replace(/['‘-‛]/g, "$&$&")}'`),
  valueOf: (name) => `$env:${name}`,
  set: (variables) =>
    Object.entries(variables)
      .map(([name, value]) => `$env:${name}="${value}"`)
      .join("; "),
  runWith: (name, value, command) => `$env:${name}="${value}"; ${command}`,
  lineBreak: "`",
};

export const shellOf = (platform: string = process.platform): Shell =>
  platform === "win32" ? POWERSHELL : POSIX;
