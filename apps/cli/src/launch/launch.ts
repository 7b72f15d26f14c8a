import { setTimeout as sleep } from "node:timers/promises";
import type { Profile } from "@callward/core";
import type { ProxyConfig, UpstreamConfig } from "@callward/proxy";
import { holdsKey, listen, resolveConfig, withRuleModule } from "@callward/proxy/internal";
import { exemptFromHttpProxy } from "../loopback.js";
import { tell } from "../terminal.js";
import { type Invocation, runChild } from "./child.js";
import { probeOnce } from "./probe.js";
import { newRunSecret, takeRunSecret } from "./run-secret.js";
import { upstreamOf } from "./settings.js";
import { Summary } from "./summary.js";

/** The longest that the program waits for the upstream to describe itself, or its model. */
const WAIT_MS = 2000;

const soon = <T>(answer: Promise<T> | undefined): Promise<T | undefined> =>
  Promise.race([answer, sleep(WAIT_MS, undefined, { ref: false })]);

/** What is known of the requests that a program will send. */
interface Traffic {
  readonly prefix?: string;
  /** Why none may come through the proxy. */
  readonly causes: readonly string[];
  /** Where a probe goes, and with which key. Default: the upstream in the settings. */
  readonly api?: UpstreamConfig;
  /** The model that the server is asked about. */
  readonly model?: string | undefined;
  /** Whether the program's credentials are meant for the upstream, if the launcher can tell. */
  readonly clientCredentials?: "forward" | "withhold";
}

/** What a program must be told to use the proxy. */
export interface Access {
  readonly origin: string;
  /** Set if the proxy holds a key or has a token. Any local user can read a program's arguments. */
  readonly secret: string | undefined;
}

/** The context of the program's model, as its server states it. */
export interface ModelContext {
  readonly size: number;
  readonly server: Profile["server"];
}

/** Runs a program behind a proxy that lives as long as it does. Gives the program's exit code. */
export async function launch(
  settings: ProxyConfig,
  invocationFor: (access: Access, context: ModelContext | undefined) => Invocation,
  { prefix = "/v1", api = upstreamOf(settings), model, causes, clientCredentials }: Traffic,
): Promise<number> {
  const summary = new Summary();
  let say = tell;
  exemptFromHttpProxy();
  const { config, ...resolved } = resolveConfig(await withRuleModule(settings));
  const secret = holdsKey(config) || config.tokens.length > 0 ? newRunSecret() : undefined;
  const tokens = secret ? [secret, ...config.tokens] : [];
  const proxy = await listen(
    { ...resolved, config: { ...config, token: secret, tokens } },
    {
      logger: summary.log,
      onTurn: (record, details) => summary.addTurn(record, details),
      onIdentity: (sentence) => say(sentence),
      clientCredentials,
      rewriteUrl: secret ? takeRunSecret : undefined,
    },
  );
  exemptFromHttpProxy([new URL(proxy.origin).hostname]);

  const server = await soon(proxy.identify(prefix));
  if (server) await probeOnce(proxy, server, { upstream: api, model });
  const size = model === undefined ? undefined : await soon(server?.models?.contextSizeOf(model));
  const context = size === undefined ? undefined : { size, server: server?.server };

  // From here on the program owns the terminal.
  const late = new Set<string>();
  say = (sentence) => void late.add(sentence);
  summary.holdBack();
  let code: number;
  try {
    code = await runChild(invocationFor({ origin: proxy.origin, secret }, context));
  } finally {
    await proxy.close();
  }
  for (const sentence of late) tell(sentence);
  summary.show(causes);
  return code;
}
