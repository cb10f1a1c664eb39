import type { Exchange } from "../traffic/exchange.ts";
import { isRecognisable, MASKED_PLACEHOLDER, type SecretRedactor } from "./secrets.ts";

/** The part of a link that makes it hard to guess. */
const TOKEN_PATTERN = /[\w-]{16,}/g;

/** Records `exchange` in `secrets`, with the credentials in it: a share link, or a near miss of a key. */
export function recordExchangeSecrets(exchange: Exchange, secrets: SecretRedactor): void {
  const { credential, headers } = exchange.request;
  if (credential === "other") {
    // A server may echo the token, in which a short key is no longer a word.
    const token = headers.authorization?.split(" ")[1] ?? "";
    const maskedToken = secrets.keys.maskText(token, "credential");
    if (/^.?\$UHP_[A-Z_]+.?$/.test(maskedToken)) secrets.add(token, maskedToken);
  }
  recordShareSecrets(exchange, secrets);
  secrets.recordExchange(exchange);
}

export function recordShareSecrets(exchange: Exchange, secrets: SecretRedactor): void {
  if (exchange.ok && exchange.route?.endsWith("/share"))
    for (const token of getShareTokens(exchange).filter(isRecognisable)) secrets.add(token, MASKED_PLACEHOLDER);
}

function getShareTokens(share: Exchange): string[] {
  const [id = "", token = "", url = "", shareUrl = ""] = ["id", "token", "url", "share_url"].map(
    (name) => share.getField(name).string,
  );
  const link = url || shareUrl;
  // The session's own id, which the request names, opens nothing by itself.
  const tokens = [id, token, ...(link.replace(/^\w+:\/\/[^/]*/, "").match(TOKEN_PATTERN) ?? [])];
  return [link, ...tokens.filter((candidate) => !share.request.path.includes(candidate))];
}
