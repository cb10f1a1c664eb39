/** Splits traffic into the parts that audits may compare: those of one server, one principal and one version. */
import type { Target } from "../driver/target.ts";
import { isDiscovery } from "../http/gateway-detection.ts";
import { CAPABILITY_NAMES } from "../protocol/capabilities.ts";
import { isVersion, NEWEST_VERSION, type Version } from "../protocol/versions.ts";
import { getClaimedCapabilities, getClaimedClass } from "../runner/planning/discover.ts";
import type { Evidence } from "../traffic/evidence.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { createPartialExchange, getBaseUrl } from "./captured-exchange.ts";

export interface Partition {
  exchanges: Exchange[];
  target: Target;
  /** What the capture lacks about the server. */
  missingEvidence: Evidence[];
}

/** The version that the exchange was served with, or else the one that it requested. */
export function getStatedVersion({ headers, request }: Exchange): Version | undefined {
  return [headers["uhp-version"], request.headers["uhp-version"]].find(isVersion);
}

/** The version of the exchange, if it is newer than any that this suite knows. */
export function findUnknownVersion(exchange: Exchange): string | undefined {
  const servedVersion = exchange.headers["uhp-version"] ?? "";
  const isNewer = /^\d{4}-\d\d-\d\d$/.test(servedVersion) && servedVersion > NEWEST_VERSION;
  return isNewer && !getStatedVersion(exchange) ? servedVersion : undefined;
}

export class Partitioner {
  /** The latest discovery document by base URL, and by base URL and version. */
  private readonly discoveries = new Map<string, Exchange>();

  recordDiscovery(exchange: Exchange): void {
    if (exchange.route !== "GET /v1/uhp" || !exchange.ok || !isDiscovery(exchange)) return;
    const baseUrl = getBaseUrl(exchange);
    this.discoveries.set(baseUrl, exchange).set(`${baseUrl} ${getStatedVersion(exchange)}`, exchange);
  }

  splitTraffic(exchanges: readonly Exchange[], getVersion: (exchange: Exchange) => Version): Partition[] {
    const getKey = (exchange: Exchange): string =>
      `${getBaseUrl(exchange)} ${getVersion(exchange)} ${exchange.request.headers.authorization}`;
    return [...Map.groupBy(exchanges, getKey).values()].map((members) => {
      const firstExchange = members[0] as Exchange;
      const [baseUrl, version] = [getBaseUrl(firstExchange), getVersion(firstExchange)];
      const versionedDiscovery =
        this.discoveries.get(`${baseUrl} ${version}`) ?? this.discoveries.get(`${baseUrl} undefined`);
      const discovery = versionedDiscovery ?? this.discoveries.get(baseUrl);
      const target = buildTarget(baseUrl, version);
      if (discovery) Object.assign(target, { discovery, class: getClaimedClass(discovery) });
      if (versionedDiscovery) target.capabilities = getClaimedCapabilities(versionedDiscovery, version);
      const missingEvidence: Evidence[] = [];
      if (!discovery) missingEvidence.push("discovery");
      if (!versionedDiscovery) missingEvidence.push("capabilities");
      return { exchanges: members, target, missingEvidence };
    });
  }
}

/** A server whose discovery document is unknown. A successful HTTP response shows that it has the capability. */
export function buildTarget(baseUrl: string, version: Version): Target {
  const discovery = createPartialExchange(-1, { method: "GET", url: `${baseUrl}/v1/uhp` });
  return {
    baseUrl,
    version,
    class: "full",
    discovery,
    capabilities: new Set(CAPABILITY_NAMES),
    harness: undefined,
    model: undefined,
    pluginMcpUrl: undefined,
    ca: undefined,
    installPackages: false,
    seed: 0,
    keys: { first: undefined, second: undefined },
    runTag: "",
  };
}
