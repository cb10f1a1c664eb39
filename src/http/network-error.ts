const CONNECTION_RESET_CODE = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET)$/;

/** By Node's or undici's error code. */
const FIX_HINTS: [RegExp, string][] = [
  [/^ECONNREFUSED$/, "No process is listening: check the port in --url, and that the server is running"],
  [/^(ENOTFOUND|EAI_AGAIN)$/, "Check the host name in --url"],
  [/SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_UNTRUSTED/, "Pass the certificate of its CA with --ca FILE"],
  [
    /ALERT_(CERTIFICATE_REQUIRED|BAD_CERTIFICATE|UNKNOWN_CA|HANDSHAKE_FAILURE)$/,
    "The server may require a client certificate: pass one that it trusts with --cert FILE and --key FILE",
  ],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/, "Renew the certificate, or check this machine's clock"],
  [/ALTNAME_INVALID|^UND_ERR_PRX_TLS$/, "In --url, use a host name that the certificate names"],
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG|^EPROTO$/, "The port does not use TLS: start --url with http://"],
  [/^(UND_ERR_ABORTED|UND_ERR_PRX_CONN)$/, "Check HTTPS_PROXY and HTTP_PROXY, or name the host in NO_PROXY"],
  [/^(Z_|ERR__ERROR_)/, "The body does not match its Content-Encoding"],
  [CONNECTION_RESET_CODE, "The server or a proxy closed the connection"],
];

/** Whether the peer closed the connection, as it may do just as an idle connection is reused. */
export function isConnectionReset(error: unknown): boolean {
  return CONNECTION_RESET_CODE.test(getNetworkErrorCode(error));
}

/** Whether a connection attempt timed out, so that nothing was sent. A stall of this process causes that too. */
export function isConnectTimeout(error: unknown): boolean {
  const code = getNetworkErrorCode(error);
  return code === "UND_ERR_CONNECT_TIMEOUT" || (error instanceof AggregateError && code === "ETIMEDOUT");
}

/** Formats a network error, with a fix hint if its code has one. */
export function explainNetworkError(error: unknown): string {
  const code = getNetworkErrorCode(error);
  // OpenSSL's message is a dump around its `reason`; a failure on both address families has no message at all.
  const { reason, message } = error as Error & { reason?: string };
  const fixHint = FIX_HINTS.find(([codes]) => codes.test(code))?.[1];
  return [reason || message || code, fixHint].filter(Boolean).join(". ");
}

function getNetworkErrorCode(error: unknown): string {
  return `${(error as NodeJS.ErrnoException | undefined)?.code}`;
}
