import { TOKEN_HEADER } from "./access.js";
import { isOpenAi } from "./backend/vendor.js";
import type { Config } from "./config/schema.js";
import { shellOf } from "./shell.js";

type Command = [client: string, command: string];

/**
 * The shell commands that point a client at a proxy whose URL, with any prefix, is `root`. Those for
 * Codex name their provider, or one that its config selects would take it round the proxy. The token
 * is read from `CALLWARD_TOKEN`, so that it is never shown. None sends OpenAI's key or login to an
 * upstream that the settings do not give it to.
 */
export function connectCommands(root: string, config: Config): Command[] {
  const { token, upstream, chatgptUpstream } = config;
  const isElsewhere = upstream.url !== undefined && !isOpenAi(upstream.url);
  const hasToken = token !== undefined;
  const shell = shellOf();
  // TOML's single quotes inside double ones reach Codex whole from a POSIX shell and from PowerShell.
  const sendToken = hasToken ? `, env_http_headers={${TOKEN_HEADER}='CALLWARD_TOKEN'}` : "";
  // As a table, since Codex splits a key at every dot, even one in a provider's id.
  const provider = (id: string, fields: string): string =>
    `codex -c model_provider=${id} -c "model_providers={'${id}'={${fields}${sendToken}}}"`;
  // The built-in provider cannot be given a header.
  const openAi = (url: string): string =>
    hasToken
      ? provider("callward", `name='callward', base_url='${url}', requires_openai_auth=true`)
      : `codex -c model_provider=openai -c "openai_base_url='${url}'"`;
  const forSdk = (vendor: string, url: string): string =>
    shell.set({
      [`${vendor}_BASE_URL`]: url,
      ...(hasToken && {
        [`${vendor}_CUSTOM_HEADERS`]: `${TOKEN_HEADER}: ${shell.valueOf("CALLWARD_TOKEN")}`,
      }),
    });
  const own: Command = [
    "Codex with a provider of your own from [model_providers] (replace ID, twice, with its id)",
    provider("ID", `base_url='${root}/v1'`),
  ];
  const withKey: Command = ["Codex with an OpenAI API key", openAi(`${root}/v1`)];
  const withLogin: Command = ["Codex with a ChatGPT login", openAi(`${root}/backend-api/codex`)];
  const withNeither: Command = [
    "Codex with no key or login, as on Ollama or LM Studio (add -m MODEL)",
    provider("callward", `name='callward', base_url='${root}/v1', requires_openai_auth=false`),
  ];
  return [
    // With OpenAI as the upstream, that provider's key would go there.
    ...(isElsewhere ? [withNeither, own] : [withKey]),
    ...(isElsewhere && !chatgptUpstream ? [] : [withLogin]),
    ["The OpenAI SDKs", forSdk("OPENAI", `${root}/v1`)],
    ["The Anthropic SDKs", forSdk("ANTHROPIC", root)],
  ];
}

/** What must be done before those commands work. */
export const connectNotes = ({ token, upstream }: Config): string[] => [
  ...(token === undefined ? [] : ["First export CALLWARD_TOKEN in the client's shell."]),
  ...(upstream.url
    ? []
    : ["For a provider other than OpenAI or Anthropic, give callward its URL as the upstream."]),
];
