/** Collects the credentials in other people's traffic, so that a report masks them wherever they appear. */
import { iterateStrings } from "../http/provenance.ts";
import { isRecognisable, SecretRedactor } from "../http/secrets.ts";
import { recordExchangeSecrets } from "../http/served-secrets.ts";
import { MASKED_PLACEHOLDER } from "../traffic/evidence.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { iterateObjects } from "../traffic/object-references.ts";

const CREDENTIAL_NAME = /auth(?!enticate)|api.?key|token|secret|cookie|passw|credential|signature|session.?key/i;
const CREDENTIAL_FIELD = /^(auth|headers|env|answer|password|token|secret|api_?key)$/i;
const LINK_TOKEN = /[\w-]{16,}/g;
/** Each credential lengthens one pattern. Those of the exchanges in a report are added beyond this limit. */
const MAX_CREDENTIAL_COUNT = 1_000;

export class CaptureSecrets {
  /** It has no ownership predicate, so it prints only the shape of a body. */
  readonly redactor = new SecretRedactor();
  private readonly knownHeaderValues = new Set<string>();

  /** For every exchange, also one that is not audited. */
  addTraffic(exchange: Exchange): void {
    for (const value of listCredentialHeaders(exchange)) {
      if (this.knownHeaderValues.size >= MAX_CREDENTIAL_COUNT || this.knownHeaderValues.has(value)) continue;
      this.knownHeaderValues.add(value);
      this.addHeaderValue(value);
    }
  }

  /** For an exchange that a finding quotes. */
  addEvidence(exchange: Exchange): void {
    const { url, json, endpoint } = exchange.request;
    for (const value of listCredentialHeaders(exchange)) this.addHeaderValue(value);
    const { password, pathname = "", searchParams = [] } = URL.parse(url) ?? {};
    const fields = [...iterateObjects(json)].flatMap((object) => Object.entries(object));
    const secrets = [
      password ?? "",
      ...[...searchParams].flatMap(([name, value]) => (CREDENTIAL_NAME.test(name) || name === "key" ? value : [])),
      ...(endpoint ? [] : (pathname.match(LINK_TOKEN) ?? [])),
      ...iterateStrings(fields.filter(([name]) => CREDENTIAL_FIELD.test(name)).map(([, value]) => value)),
    ];
    for (const secret of secrets.filter(isRecognisable)) this.redactor.add(secret, MASKED_PLACEHOLDER);
    recordExchangeSecrets(exchange, this.redactor);
  }

  private addHeaderValue(value: string): void {
    const [, scheme, token] = /^(\w+) +(\S+)$/.exec(value) ?? [];
    this.redactor.add(token, MASKED_PLACEHOLDER);
    const basicCredentials =
      scheme?.toLowerCase() === "basic"
        ? Buffer.from(token ?? "", "base64")
            .toString()
            .split(":")
        : [];
    const cookieValues = value.split(/[;,]/).map((part) => part.slice(part.indexOf("=") + 1).trim());
    for (const secret of [value, ...basicCredentials, ...cookieValues].filter(isRecognisable))
      this.redactor.add(secret, MASKED_PLACEHOLDER);
  }
}

function listCredentialHeaders({ request, headers }: Exchange): string[] {
  return [...Object.entries(request.headers), ...Object.entries(headers)]
    .filter(([name]) => CREDENTIAL_NAME.test(name))
    .map(([, value]) => value);
}
