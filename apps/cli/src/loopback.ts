const LOOPBACK = ["127.0.0.1", "localhost", "::1", "[::1]"];

/**
 * Keeps traffic for this machine away from `HTTP_PROXY`, which could not reach it. This holds for
 * our own proxy and for the programs that we start.
 */
export function exemptFromHttpProxy(hosts: readonly string[] = LOOPBACK): void {
  const { env } = process;
  if (!Object.keys(env).some((name) => /^(https?|wss?|all)_proxy$/i.test(name))) return;
  // Programs differ in which of the two they read first.
  const listed = [env.no_proxy, env.NO_PROXY].flatMap((list) => list?.match(/[^\s,]+/g) ?? []);
  const joined = listed.includes("*") ? "*" : [...new Set([...listed, ...hosts])].join();
  env.no_proxy = joined;
  env.NO_PROXY = joined;
}
