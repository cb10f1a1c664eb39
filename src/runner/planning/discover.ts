import { sleep } from "../../common/clock.ts";
import { InfrastructureError } from "../../common/infrastructure-error.ts";
import { TIMEOUTS_MS } from "../../common/limits.ts";
import { UserError } from "../../common/user-error.ts";
import { createRunTag } from "../../driver/run-tag.ts";
import type { Target } from "../../driver/target.ts";
import type { Client } from "../../http/client.ts";
import { isDiscovery, isKeyRejection } from "../../http/gateway-detection.ts";
import { ProxyDetector } from "../../http/proxy-detector.ts";
import {
  CAPABILITIES,
  CAPABILITY_NAMES,
  type Capability,
  CONFORMANCE_CLASSES,
  type ConformanceClass,
} from "../../protocol/capabilities.ts";
import { ENDPOINTS } from "../../protocol/endpoints.ts";
import { NEWEST_VERSION, PROTOCOL_VERSIONS, type Version } from "../../protocol/versions.ts";
import { formatTruncatedList } from "../../report/text.ts";
import type { Exchange } from "../../traffic/exchange.ts";
import type { ObservedValue } from "../../traffic/observed-value.ts";
import type { Settings } from "../options.ts";
import { chooseHarness } from "./choose-harness.ts";
import { createKeyRejectedError } from "./key-rejection.ts";
import { explainNoDiscovery } from "./not-uhp.ts";

const MAX_LISTED_ROUTE_COUNT = 8;

/**
 * Discovers the target, and throws `UserError` if no verdict is possible. Returns a client for its version.
 * If the harnesses cannot be read, the error is thrown, or passed to `onHarnessError` and the target has no harness.
 */
export async function discoverTarget(
  settings: Settings,
  unversionedClient: Client,
  onHarnessError?: (error: InfrastructureError) => void,
): Promise<{ target: Target; client: Client }> {
  const defaultDiscovery = await fetchDiscovery(settings, unversionedClient);
  const version = negotiateVersion(defaultDiscovery, settings.protocolVersion);
  const client = unversionedClient.withSettings({ version, proxyDetector: new ProxyDetector(defaultDiscovery) });
  const discovery = await fetchVersionedDiscovery(version, defaultDiscovery, client);
  const target: Target = {
    baseUrl: settings.baseUrl,
    version,
    class: settings.class ?? (settings.profile === "official" ? "core" : getClaimedClass(discovery)),
    discovery,
    capabilities: getClaimedCapabilities(discovery, version),
    harness: await chooseHarness(
      settings,
      client.withSettings({ requestTimeoutMs: Math.max(TIMEOUTS_MS.discovery, client.settings.requestTimeoutMs) }),
    ).catch((error) => {
      if (!onHarnessError || !(error instanceof InfrastructureError) || error.kind === "stopped") throw error;
      onHarnessError(error);
      return undefined;
    }),
    model: settings.model || undefined,
    pluginMcpUrl: settings.pluginMcpUrl,
    ca: settings.ca,
    installPackages: settings.installPackages === true,
    seed: settings.seed,
    keys: { first: settings.apiKey, second: settings.secondApiKey },
    runTag: createRunTag(client.settings.clock.now()),
  };
  return { target, client };
}

async function fetchDiscovery(settings: Settings, baseClient: Client): Promise<Exchange> {
  const { clock, abortSignal } = baseClient.settings;
  const client = baseClient.withSettings({
    requestTimeoutMs: TIMEOUTS_MS.discovery,
    retryTimeoutMs: TIMEOUTS_MS.discovery,
  });
  const expiresAt = clock.now() + settings.waitMs;
  for (;;) {
    const isLastTry = (): boolean => clock.now() >= expiresAt || abortSignal.aborted;
    try {
      const anonymousExchange = await client.send({ method: "GET", path: "/v1/uhp", key: "none" });
      // Requiring a key for discovery violates a requirement, but need not abort the run.
      const exchange = isKeyRejection(anonymousExchange)
        ? await client.send({ method: "GET", path: "/v1/uhp" })
        : anonymousExchange;
      if (isDiscovery(exchange)) return exchange;
      if (isKeyRejection(exchange) && exchange.headers["uhp-version"])
        throw createKeyRejectedError(exchange, "--api-key", "UHP_API_KEY");
      if (isLastTry())
        throw new UserError(`${settings.baseUrl} is not a UHP server: ${await explainNoDiscovery(exchange, client)}`);
    } catch (error) {
      if (!(error instanceof InfrastructureError)) throw error;
      if (isLastTry()) throw createUnreachableError(settings, error);
    }
    await sleep(clock, TIMEOUTS_MS.minRetryDelay, abortSignal);
  }
}

/** A server may report other capabilities under its default version than under the one that is tested. */
async function fetchVersionedDiscovery(
  version: Version,
  defaultDiscovery: Exchange,
  client: Client,
): Promise<Exchange> {
  if (defaultDiscovery.getField("default_version").value === version) return defaultDiscovery;
  const exchange = await client.send({ method: "GET", path: "/v1/uhp", key: "none" });
  return isDiscovery(exchange) ? exchange : defaultDiscovery;
}

function createUnreachableError(settings: Settings, error: InfrastructureError): UserError {
  return new UserError(
    `Cannot reach ${settings.baseUrl}: ${error.message}. If --url is right and the server is still starting, add --wait SECONDS.`,
  );
}

export function getOfferedVersions(discovery: ObservedValue): string[] {
  const versionValues = [...discovery.getField("versions").getItems(), discovery.getField("default_version")];
  return [...new Set(versionValues.flatMap((version) => version.string || []))];
}

function negotiateVersion(discovery: Exchange, requestedVersion: Version | undefined): Version {
  const listedVersions = discovery
    .getField("versions")
    .getItems()
    .flatMap((version) => version.string || []);
  // A server that lists no version fails D-03, and the other checks still run.
  const offeredVersions =
    listedVersions.length > 0
      ? listedVersions
      : [...getOfferedVersions(discovery), discovery.headers["uhp-version"] ?? NEWEST_VERSION];
  const version = PROTOCOL_VERSIONS.findLast(
    (candidate) => offeredVersions.includes(candidate) && (!requestedVersion || candidate === requestedVersion),
  );
  if (version) return version;
  const supportedText = `The server supports protocol versions ${offeredVersions.join(", ")}`;
  throw new UserError(
    requestedVersion
      ? `${supportedText}, not ${requestedVersion}. Set --protocol-version to one of those, or omit it.${formatVersionGap(offeredVersions, requestedVersion)}`
      : `${supportedText}; this suite supports ${PROTOCOL_VERSIONS.join(", ")}. Update uhp-conformance, or the server's \`versions\`.`,
  );
}

export function getClaimedCapabilities(discovery: Exchange, version: Version): Set<Capability> {
  // D-03 reports a capability of the wrong type. It still counts here, so that its checks run.
  const isClaimed = (name: Capability): boolean =>
    [true, "true", 1].includes(discovery.getField(["capabilities", name]).value as never);
  return new Set(CAPABILITY_NAMES.filter((name) => isClaimed(name) && CAPABILITIES[name].since <= version));
}

/** What `version` adds to the newest older version that the server offers. */
function formatVersionGap(offeredVersions: string[], version: Version): string {
  const offeredVersion = PROTOCOL_VERSIONS.findLast(
    (candidate) => candidate < version && offeredVersions.includes(candidate),
  );
  if (!offeredVersion) return "";
  const isAdded = ({ since }: { since: Version }): boolean => offeredVersion < since && since <= version;
  const capabilities = CAPABILITY_NAMES.filter((name) => isAdded(CAPABILITIES[name]));
  const routes = ENDPOINTS.filter(isAdded).map(({ route }) => route);
  return `

Missing for ${version}, which adds to ${offeredVersion}:
  Capabilities  ${capabilities.join(", ")} (each is optional)
  Routes        ${formatTruncatedList(routes, MAX_LISTED_ROUTE_COUNT) || "none"}
  Requirements  uhp-conformance list --requirements --since ${offeredVersion} --protocol-version ${version}`;
}

export function getClaimedClass(discovery: ObservedValue): ConformanceClass {
  return (
    CONFORMANCE_CLASSES.find(
      (candidate) => candidate === discovery.getField("conformance_class").string?.toLowerCase(),
    ) ?? "core"
  );
}
