import type { Exchange } from "../traffic/exchange.ts";
import { isPermittedProxyResponse } from "../traffic/exchange-filters.ts";
import type { Attribution, ControlRequests } from "./attribution.ts";
import { findProxyProduct, isDiscovery, lacksUhpIndicators } from "./gateway-detection.ts";

/** A router with one dead backend alternates, so one identical repeat does not show that an error is deterministic. */
const ERROR_REPEAT_COUNT = 3;

/** Determines whether an HTTP response without `UHP-Version` came from a proxy, or from a server that omits the header. */
export class ProxyDetector {
  private readonly proxyPages = new Set<string>();
  /** Route, status and media type of the responses that were shown to be the server's. */
  private readonly serverSignatures = new Set<string>();
  private readonly discovery: Exchange;

  constructor(discovery: Exchange) {
    this.discovery = discovery;
  }

  async attributeExchange(exchange: Exchange, controls: ControlRequests): Promise<Attribution | undefined> {
    const signature = `${exchange.route ?? exchange.request.path} ${exchange.status} ${exchange.mediaType}`;
    if (!this.isSuspect(exchange) || this.serverSignatures.has(signature)) return undefined;
    const attribution = await this.runControls(exchange, controls);
    if (attribution) this.proxyPages.add(getPageKey(exchange));
    else this.serverSignatures.add(signature);
    return attribution;
  }

  private isSuspect(exchange: Exchange): boolean {
    if (exchange.request.isLink || exchange.stream || "uhp-version" in exchange.headers) return false;
    if ("uhp-version" in this.discovery.headers) return true;
    return exchange.ok ? exchange.mediaType === "text/html" : lacksUhpIndicators(exchange);
  }

  private async runControls(exchange: Exchange, controls: ControlRequests): Promise<Attribution | undefined> {
    const mayBeProxyPage = !exchange.ok && lacksUhpIndicators(exchange) && !isPermittedProxyResponse(exchange);
    const pageEvidence = mayBeProxyPage && this.findPageEvidence(exchange);
    if (pageEvidence) return buildAttribution(exchange, pageEvidence);

    const key = this.discovery.request.credential === "none" ? "none" : "first";
    for (let repeatIndex = 0; repeatIndex < (mayBeProxyPage ? ERROR_REPEAT_COUNT : 1); repeatIndex++) {
      const controlExchange = await controls.sendControl({ method: "GET", path: "/v1/uhp", key });
      if (!isDiscovery(controlExchange) && !("uhp-version" in controlExchange.headers)) {
        return buildAttribution(exchange, `GET /v1/uhp returned ${controlExchange.status} at the same time`);
      }
      const repeatExchange = await controls.resendRequest(exchange);
      if (!repeatExchange) {
        const isHtmlPage = exchange.mediaType === "text/html" && !isPermittedProxyResponse(exchange);
        if (isHtmlPage) return buildAttribution(exchange, "an HTML page, for a request that cannot be repeated safely");
        break;
      }
      if (getShapeKey(repeatExchange) !== getShapeKey(exchange)) {
        return {
          ...buildAttribution(exchange, `the repeated request returned ${repeatExchange.status}`),
          replacement: repeatExchange,
        };
      }
      repeatExchange.isTruncated = true;
    }
    const isKnownPage = mayBeProxyPage && this.proxyPages.has(getPageKey(exchange));
    return isKnownPage ? buildAttribution(exchange, "the same page as a proxy sent before") : undefined;
  }

  /** A proxy's rule, such as a firewall's or a size limit, is as deterministic as the server, so no repeat shows it. */
  private findPageEvidence(exchange: Exchange): string | undefined {
    const { status, headers, mediaType, request } = exchange;
    const product = exchange.isPresent ? undefined : findProxyProduct(exchange.text);
    if (product) return `the page names ${product}`;
    if (headers.server && headers.server !== this.discovery.headers.server) {
      return "its Server header differs from that of GET /v1/uhp";
    }
    const framework = headers["x-powered-by"];
    if (framework && framework === this.discovery.headers["x-powered-by"]) return undefined;
    const hasValidKey = request.credential === "first" || request.credential === "second";
    // A framework's JSON parser has a size limit of its own, and a default error page that names no product.
    const isJsonRequest = request.headers["content-type"]?.startsWith("application/json");
    const isFilterStatus = status === 403 || (status === 413 && !isJsonRequest);
    const isBlocked = status === 403 && hasValidKey && !exchange.isPresent;
    return isBlocked || (isFilterStatus && mediaType === "text/html")
      ? "a firewall's or a size limit's page"
      : undefined;
  }
}

function getPageKey({ status, text }: Exchange): string {
  return `${status} ${text}`;
}

/** Equal for two responses of one sender, whatever their ids and timestamps. */
function getShapeKey(exchange: Exchange): string {
  const fieldNames = exchange.getEntries().map(([name]) => name);
  return JSON.stringify([exchange.status, exchange.mediaType, exchange.errorCode, fieldNames.toSorted()]);
}

function buildAttribution({ status }: Exchange, evidence: string): Attribution {
  const remedy =
    status === 413
      ? "Raise the proxy's request body limit above the server's"
      : "Configure the proxy to forward every request, check that the server behind it is up, and run again";
  const message = `a proxy responded instead of the server, with status ${status} and no UHP-Version (${evidence}). ${remedy}`;
  return { kind: "middlebox", message };
}
