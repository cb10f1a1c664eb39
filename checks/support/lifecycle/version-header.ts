import { filterApiExchanges } from "../../../src/traffic/exchange-filters.ts";
import { defineGetProbe, type Exchange, expect } from "../index.ts";
import { buildVersionOptions } from "./probes.ts";

export const UNSUPPORTED_VERSION_CODE = "unsupported_protocol_version";

export const unsupportedVersionProbe = defineGetProbe("/v1/uhp", { key: "none", ...buildVersionOptions("1999-01-01") });

export function expectVersionHeader(exchanges: Exchange[]): void {
  for (const exchange of exchanges) expect(exchange).atHeader("UHP-Version").toBeNonEmpty();
}

/** Excludes exchanges without UHP-Version, so that a missing header is not also reported as a wrong value. */
export function filterWithVersionHeader(exchanges: readonly Exchange[]): Exchange[] {
  return filterApiExchanges(exchanges).filter((exchange) => exchange.headers["uhp-version"]);
}

export function isDownload(exchange: Exchange): boolean {
  return /\/(content|pdf|archive|\{path\}|\{index\})$/.test(exchange.route ?? "") && exchange.request.method === "GET";
}
