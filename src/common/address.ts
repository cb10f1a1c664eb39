import { unescape as percentDecode } from "node:querystring";

export function isLoopback(url: string): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/**
 * Resolves `link` against `baseUrl`. Returns undefined if the result is not an HTTP(S) URL.
 * An absolute path gets the base URL's path prefix, unless it already starts with it.
 */
export function resolveLink(link: string, baseUrl: string): URL | undefined {
  const prefix = new URL(baseUrl).pathname.replace(/\/$/, "");
  const isRelativeToBase = /^\/(?!\/)/.test(link) && !link.startsWith(`${prefix}/`);
  return parseHttpUrl(isRelativeToBase ? prefix + link : link, `${baseUrl}/`);
}

export function parseHttpUrl(reference: string, base: string): URL | undefined {
  const url = URL.parse(reference, base);
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}

/** Unlike `encodeURIComponent`, this accepts a lone surrogate, which a JSON string may contain. */
export function percentEncode(text: string): string {
  return encodeURIComponent(text.toWellFormed());
}

/** Percent-encodes each interpolated value as one path segment: encodePath`/v1/responses/${id}`. */
export function encodePath(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map((value) => percentEncode(`${value}`)));
}

/** Removes the parts of `rawUrl` that may be secret: credentials, query and fragment. */
export function stripUrlCredentials(rawUrl: string): string {
  return rawUrl
    .trim()
    .replace(/^(\w+:\/\/)?[^/]*@/, "$1")
    .replace(/[?#].*/s, "");
}

/** Unlike `decodeURIComponent`, this accepts a malformed escape. */
export function decodeSegment(segment: string): string {
  return percentDecode(segment.replaceAll("+", " "));
}
