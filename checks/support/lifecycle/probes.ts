import { isVersion, PROTOCOL_VERSIONS } from "../../../src/protocol/versions.ts";
import {
  getClaimedEndpoints,
  getEndpointsUnderTest,
  getRouteParameterNames,
  isReadEndpoint,
  sendMinimalRequest,
} from "../errors/endpoints.ts";
import { readEndpoints, sendTaskToUnknownHarness, taskOnUnknownHarnessProbe } from "../errors/probes.ts";
import {
  createUnknownId,
  defineGetProbe,
  defineProbe,
  type Exchange,
  encodePath,
  markOptional,
  type RequestOptions,
  type Target,
} from "../index.ts";
import { blockingTaskProbe } from "../tasks/probes.ts";

/** Dates on which no version was published: between the known ones, and far ahead. */
const UNPUBLISHED_VERSIONS = ["2026-08-12", "2999-01-01"];

/** Returns request options that set UHP-Version to `version`. Null omits the header. */
export function buildVersionOptions(version: string | null): RequestOptions {
  return { headers: { "UHP-Version": version } };
}

export function getListedVersions({ discovery }: Target): string[] {
  const listedVersions = discovery.getField("versions").getItems();
  return listedVersions.flatMap((version) => version.string || []);
}

/** Returns the version under test or, if that is the server's default, an older one that both sides support. */
export function getNonDefaultVersion(target: Target): string {
  const knownVersions = getListedVersions(target).filter(isVersion).sort();
  const defaultVersion = target.discovery.getField("default_version").value;
  return target.version === defaultVersion
    ? (knownVersions.findLast((version) => version < target.version) ?? target.version)
    : target.version;
}

export const anonymousDiscoveryProbe = defineGetProbe("/v1/uhp", { key: "none", ...buildVersionOptions(null) });

export const authenticatedDiscoveryProbe = defineProbe({
  async run(server) {
    const keys = server.target.keys.second ? (["first", "second"] as const) : (["first"] as const);
    return Promise.all(keys.map((key) => server.get("/v1/uhp", { key, ...buildVersionOptions(null) })));
  },
});

export const firstListedVersionProbe = defineProbe({
  notApplicableIf: (target) =>
    getListedVersions(target).length === 0 && "the discovery document's versions array is empty",
  run: (server) =>
    server.get("/v1/uhp", { key: "none", ...buildVersionOptions(getListedVersions(server.target)[0] ?? null) }),
});

/** Reads the Core endpoints with each version that both the suite and the server support. */
export const readsPerVersionProbe = defineProbe({
  reads: { task: markOptional(blockingTaskProbe) },
  async run(server, { task }) {
    const coreEndpoints = getEndpointsUnderTest({ ...server.target, class: "core" });
    const id = task?.getField("id").string;
    const readWithVersion = async (version: string): Promise<Exchange[]> => [
      ...(await readEndpoints(server, coreEndpoints, buildVersionOptions(version))),
      ...(id ? [await server.get(encodePath`/v1/responses/${id}`, buildVersionOptions(version))] : []),
    ];
    return (await Promise.all(getListedVersions(server.target).filter(isVersion).map(readWithVersion))).flat();
  },
});

/** A rejected write and a rejected read with a non-default version, so that always echoing the default fails. */
export const nonDefaultVersionErrorsProbe = defineProbe({
  reads: { baseline: markOptional(taskOnUnknownHarnessProbe) },
  run(server, { baseline }) {
    const version = getNonDefaultVersion(server.target);
    const options = buildVersionOptions(version);
    // A repeat of a request that the server accepted would run a second task.
    const isRepeat = baseline?.ok && baseline.request.headers["uhp-version"] === version;
    return Promise.all([
      isRepeat ? baseline : sendTaskToUnknownHarness(server, options),
      server.get(`/v1/responses/${createUnknownId("resp_")}`, options),
    ]);
  },
});

/** Runs alone, because a request in between would replace a version that the server retained. */
export const versionResetProbe = defineProbe({
  runLast: "alone",
  async run(server) {
    const exchanges: Exchange[] = [];
    for (const version of getListedVersions(server.target).filter(isVersion)) {
      await server.get("/v1/models", buildVersionOptions(version));
      exchanges.push(await server.get("/v1/harnesses", buildVersionOptions(null)));
    }
    return exchanges;
  },
});

export const unlistedVersionsProbe = defineProbe({
  run(server) {
    const listedVersions = getListedVersions(server.target);
    const unlistedVersions = [...PROTOCOL_VERSIONS, ...UNPUBLISHED_VERSIONS].filter(
      (version) => !listedVersions.includes(version),
    );
    return Promise.all(unlistedVersions.map((version) => server.get("/v1/harnesses", buildVersionOptions(version))));
  },
});

/** A few requests for each capability that has endpoints, regardless of class. None creates an object. */
export const capabilitySamplesProbe = defineProbe({
  async run(server) {
    const requiredEndpoints = getClaimedEndpoints(server.target).filter(({ optional }) => !optional);
    const safeEndpoints = requiredEndpoints.filter(
      (endpoint) => isReadEndpoint(endpoint) || getRouteParameterNames(endpoint).length > 0,
    );
    const sampleCapability = async (capability: string): Promise<{ capability: string; exchanges: Exchange[] }> => {
      const endpoints = safeEndpoints.filter((endpoint) => endpoint.capability === capability).slice(0, 3);
      const requests = endpoints.map((endpoint) => sendMinimalRequest(server, endpoint));
      // The only files_input endpoint is the upload, which creates nothing without a file.
      if (capability === "files_input") requests.push(server.post("/v1/files"));
      return { capability, exchanges: await Promise.all(requests) };
    };
    return Promise.all([...server.target.capabilities].map(sampleCapability));
  },
});

export const charsetTasksProbe = defineProbe({
  reads: { baseline: taskOnUnknownHarnessProbe },
  async run(server, { baseline }) {
    // Only harness_not_found proves that the body was parsed and that no task starts.
    if (baseline.errorCode !== "harness_not_found") return undefined;
    const headers = { "content-type": "application/json; charset=utf-8" };
    return { plain: baseline, withCharset: await sendTaskToUnknownHarness(server, { headers }) };
  },
});

export const acceptHeaderReadsProbe = defineProbe({
  async run(server) {
    const coreEndpoints = getEndpointsUnderTest({ ...server.target, class: "core" });
    const [withAccept, withoutAccept] = await Promise.all([
      readEndpoints(server, coreEndpoints, { headers: { accept: "application/json" } }),
      readEndpoints(server, coreEndpoints, { headers: { accept: null } }),
    ]);
    return { withAccept, without: withoutAccept };
  },
});
