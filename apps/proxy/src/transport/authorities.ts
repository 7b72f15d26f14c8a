// The certificate authorities that an agent on this machine trusts. Node alone knows only its own.
import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls from "node:tls";

/** Node leaves its own variable out of a list that it is given. */
const FILE_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CODEX_CA_CERTIFICATE"];

/** Debian and Alpine, Red Hat, SUSE, then the BSDs. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

const CERTIFICATE = /-----BEGIN ((?:TRUSTED )?CERTIFICATE)-----[^-]+-----END \1-----/g;

let latest: { readonly key: string; readonly context: tls.SecureContext } | undefined;

/** Reads the files anew, but parses them again only if they have changed, since that is slow. */
export function trustedAuthorities(): tls.SecureContext {
  const files = [
    ...FILE_VARIABLES.flatMap((name) => process.env[name] || []),
    ...(process.env.SSL_CERT_DIR?.split(delimiter).flatMap(filesIn) ?? []),
  ];
  const named = files.flatMap(certificatesIn);
  const key = named.join();
  if (latest?.key !== key) {
    const ca = [...new Set([...tls.rootCertificates, ...systemRoots(), ...named])];
    latest = { key, context: tls.createSecureContext({ ca }) };
  }
  return latest.context;
}

/** What to do about a certificate that none of them has signed. */
export function trustAdvice(): string {
  const useless = FILE_VARIABLES.find((name) => {
    const file = process.env[name];
    return file && certificatesIn(file).length === 0;
  });
  return useless
    ? `${useless} names no readable file of PEM certificates.`
    : "If you trust its authority, name that one's PEM file in SSL_CERT_FILE.";
}

/** Node reads the system's store from 22.15 on, that of macOS and Windows too. */
function systemRoots(): string[] {
  const { getCACertificates } = tls as { getCACertificates?: (kind: string) => string[] };
  return [...(getCACertificates?.("system") ?? []), ...SYSTEM_BUNDLES.flatMap(certificatesIn)];
}

// A stale variable matters only if a certificate is then refused, and `trustAdvice` names it.
function certificatesIn(file: string): string[] {
  try {
    return readFileSync(file, "latin1").match(CERTIFICATE) ?? [];
  } catch {
    return [];
  }
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}
