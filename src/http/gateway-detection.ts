import type { Exchange } from "../traffic/exchange.ts";

/** 502, 503 and 504, and their CDN equivalents 52x and 530. */
const GATEWAY_STATUS = /^(50[234]|52\d|530)$/;
const PROXY_LOGIN_STATUSES = [407, 511];
const LOGIN_PATTERN = /\b(log|sign)[ _-]?(in|on)\b|type=["']?password|\b(sso|oauth2?|saml|authorize)\b/i;
const PROXY_PRODUCT =
  /\b(nginx|openresty|cloudflare|cloudfront|envoy|haproxy|varnish|squid|traefik|caddy|kong|awselb|akamai|fastly|mod_?security)\b/i;

/** An HTTP response with neither `UHP-Version` nor an error code may not come from the server. */
export function lacksUhpIndicators(exchange: Exchange): boolean {
  return exchange.headers["uhp-version"] === undefined && exchange.errorCode === undefined;
}

export function isDiscovery(exchange: Exchange): boolean {
  const indicators = [
    exchange.getField("protocol").value === "uhp",
    exchange.getField("object").value === "uhp.discovery",
    exchange.getField("conformance_class").isPresent,
  ];
  return indicators.includes(true);
}

export function findProxyProduct(text: string): string | undefined {
  return PROXY_PRODUCT.exec(text)?.[0].toLowerCase();
}

/** Names the proxy that may have caused a finding. `isTransportFailure`: it concerns a header or buffering. */
export function describeProxyRole(exchange: Exchange, isTransportFailure: boolean): string | undefined {
  const { server = "", via } = exchange.headers;
  const product = findProxyProduct(`${server} ${via}`);
  const proxy = product ? `the proxy ${product}` : via && "the proxy in its Via header";
  // A framework's handler for uncaught exceptions returns a bare 500, whereas a proxy returns 502 to 504.
  const isUncaughtException = exchange.status === 500 && !proxy;
  if (!exchange.ok && lacksUhpIndicators(exchange) && !exchange.request.isLink && !isUncaughtException) {
    return `it has no UHP-Version and no error envelope, so ${proxy || "a proxy"} may have sent it`;
  }
  return isTransportFailure && proxy ? `it passed through ${proxy}, which may be the cause` : undefined;
}

export function isKeyRejection(exchange: Exchange): boolean {
  return exchange.status === 401 || exchange.status === 403;
}

/** Returns an error message if `exchange` is a proxy's error page. */
export function detectGatewayError(exchange: Exchange): string | undefined {
  if (!lacksUhpIndicators(exchange) || !GATEWAY_STATUS.test(`${exchange.status}`)) return undefined;
  const fixHint =
    exchange.status === 504 || exchange.status === 524
      ? "Raise the proxy's read timeout above --task-timeout"
      : "Check that the server behind the proxy is up";
  return `a proxy responded instead of the server, with a ${exchange.status} error page. ${fixHint}`;
}

/** Returns an error message if `exchange` is a login page or a redirect to one. */
export function detectLoginPage(exchange: Exchange): string | undefined {
  if (!lacksUhpIndicators(exchange)) return undefined;
  const mayAskForLogin = exchange.status < 400 || isKeyRejection(exchange);
  const page = exchange.headers.location ?? (exchange.mediaType === "text/html" ? exchange.text : "");
  if (!PROXY_LOGIN_STATUSES.includes(exchange.status) && !(mayAskForLogin && LOGIN_PATTERN.test(page)))
    return undefined;
  return `a gateway responded instead of the server, with a login page (${exchange.status}). Pass the gateway's credentials with --header`;
}

/** Returns an error message if a proxy or gateway responded to an API request instead of the server. */
export function detectGatewayResponse(exchange: Exchange): string | undefined {
  const { isLink, credential, endpoint, method } = exchange.request;
  if (isLink) return undefined;
  const hasKey = credential === "first" || credential === "second";
  // A download may be any page, and a request without a valid key is expected to be rejected.
  const mayBePage = hasKey ? !endpoint || (method === "GET" && !endpoint.schema) : isKeyRejection(exchange);
  return detectGatewayError(exchange) ?? (mayBePage ? undefined : detectLoginPage(exchange));
}
