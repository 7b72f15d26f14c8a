import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** For each folder: the XDG variable, which holds on any system, and each system's own place. */
const PLACES = {
  config: { xdg: "XDG_CONFIG_HOME", unix: ".config", windows: "APPDATA" },
  state: { xdg: "XDG_STATE_HOME", unix: ".local/state", windows: "LOCALAPPDATA" },
} as const;

/**
 * callward's folder for the user's settings, or for what it keeps between runs. It may not exist
 * yet. `undefined` for a user with no home, as in some containers.
 */
export function userFolder(
  kind: keyof typeof PLACES,
  env: NodeJS.ProcessEnv = process.env,
  platform: NodeJS.Platform = process.platform,
): string | undefined {
  const { xdg, unix, windows } = PLACES[kind];
  const inHome = platform === "darwin" ? "Library/Application Support" : unix;
  const home = env.HOME ?? accountHome();
  const usual = platform === "win32" ? env[windows] : home && join(home, inHome);
  // A relative path would start in the working directory, which may be a stranger's repository.
  const parent = [env[xdg], usual].find((path) => path && isAbsolute(path));
  return parent && join(parent, "callward");
}

function accountHome(): string | undefined {
  try {
    return homedir();
  } catch {
    return undefined;
  }
}
