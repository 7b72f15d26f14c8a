import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { ProxyConfig, UpstreamConfig } from "@callward/proxy";
import {
  holdsKey,
  isLoopback,
  type KnownServer,
  listen,
  resolveConfig,
  withRuleModule,
} from "@callward/proxy/internal";
import { exemptFromHttpProxy } from "../loopback.js";
import { tell } from "../terminal.js";
import { type Invocation, runChild } from "./child.js";
import { soon } from "./model-context.js";
import { probeOnce } from "./probe.js";
import { newPageToken, newRunSecret, rootWith, takeRunSecret } from "./run-secret.js";
import { upstreamOf } from "./settings.js";
import { Summary } from "./summary.js";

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
  /** False if the program is only to print its help, or the like. */
  readonly runsModel?: boolean;
  /** Whether a probe of the Responses API tells something of its requests. Default: `runsModel`. */
  readonly mayProbe?: boolean;
  /** Throws to turn a request away. */
  readonly admit?: (request: IncomingMessage) => void;
  /** Gives the URL by which a request is routed, and may take headers out of it. */
  readonly rewrite?: (url: string, headers: IncomingHttpHeaders) => string;
}

/** What a program must be told to use the proxy. */
export interface Access {
  readonly origin: string;
  /** Set if the proxy holds a key or has a token. Any local user can read a program's arguments. */
  readonly secret: string | undefined;
}

/** Runs a program behind a proxy that lives as long as it does. Gives the program's exit code. */
export async function launch(
  settings: ProxyConfig,
  invocationFor: (
    access: Access,
    server: KnownServer | undefined,
  ) => Invocation | Promise<Invocation>,
  traffic: Traffic,
): Promise<number> {
  const { prefix = "/v1", api = upstreamOf(settings), runsModel = true } = traffic;
  const { mayProbe = runsModel, model, causes, clientCredentials, admit, rewrite } = traffic;
  const summary = new Summary();
  let say = tell;
  exemptFromHttpProxy();
  const { config, ...resolved } = resolveConfig(await withRuleModule(settings));
  const secret = holdsKey(config) || config.tokens.length > 0 ? newRunSecret() : undefined;
  const tokens = secret ? [secret, ...config.tokens] : [];
  const pageToken = secret && newPageToken();
  const proxy = await listen(
    { ...resolved, config: { ...config, token: secret, tokens, launcher: { pageToken } } },
    {
      logger: summary.log,
      onTurn: (record, details) => summary.addTurn(record, details),
      onIdentity: (sentence) => say(sentence),
      clientCredentials,
      admit,
      rewriteUrl(request) {
        const url = secret ? takeRunSecret(request) : (request.url ?? "");
        return rewrite?.(url, request.headers) ?? url;
      },
    },
  );
  exemptFromHttpProxy([new URL(proxy.origin).hostname]);

  const late = new Set<string>();
  let code: number;
  try {
    const server = await soon(proxy.identify(prefix));
    if (server && mayProbe) await probeOnce(proxy, server, { upstream: api, model });
    const invocation = await invocationFor({ origin: proxy.origin, secret }, server);
    if (runsModel && (pageToken || isLoopback(config.host))) {
      tell(`the status page is at ${rootWith(proxy.origin, pageToken)}/`);
    }

    // From here on the program owns the terminal.
    say = (sentence) => void late.add(sentence);
    summary.holdBack();
    code = await runChild(invocation);
  } finally {
    await proxy.close();
  }
  for (const sentence of late) tell(sentence);
  summary.show(causes);
  return code;
}
