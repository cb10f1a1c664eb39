import { startFetchServer } from "../fixture/listen.ts";
import {
  createPatchedServer,
  getPathPrefix,
  type ServerPatch,
  type ServerPatchSet,
} from "../stubs/patches/patch-set.ts";
import { DEFAULT_API_KEY, DEFAULT_SECOND_API_KEY } from "../stubs/server/options.ts";
import { systemClock } from "./common/clock.ts";
import { UserError } from "./common/user-error.ts";
import { isVersion, PROTOCOL_VERSIONS, type Version } from "./protocol/versions.ts";

export interface StubOptions {
  /** 0, the default, selects a free port. */
  port?: number;
  apiKey?: string;
  secondApiKey?: string;
  /** Ids, as `uhp-conformance list --defects` shows them. */
  defect?: string | string[];
  variant?: string | string[];
  /** Serves only this version instead of all five. */
  protocolVersion?: Version;
  /** How long an ordinary task takes. */
  taskMs?: number;
  /** Which commands of a plugin may run: by default only this suite's own fixture. */
  allowCommands?: boolean | "fixture";
  /** `Origin` values to accept besides the server's own. */
  allowOrigin?: string | string[];
  /** `Host` names to accept besides loopback. */
  allowHost?: string | string[];
}

export interface RunningServer {
  url: string;
  apiKey: string;
  secondApiKey: string;
  close(): Promise<void>;
}

export async function startStub(options: StubOptions): Promise<RunningServer> {
  const { apiKey = DEFAULT_API_KEY, secondApiKey = DEFAULT_SECOND_API_KEY, protocolVersion, taskMs } = options;
  if (protocolVersion !== undefined && !isVersion(protocolVersion)) {
    throw new UserError(`--protocol-version must be one of ${PROTOCOL_VERSIONS.join(", ")}, not "${protocolVersion}".`);
  }
  const patches = [
    ...(await loadPatches(
      options.variant,
      "variant",
      async () => (await import("../stubs/variants/index.ts")).VARIANTS,
    )),
    ...(await loadPatches(options.defect, "defect", async () => (await import("../stubs/defects/index.ts")).DEFECTS)),
  ];
  const server = createPatchedServer(patches, {
    apiKey,
    secondApiKey,
    clock: systemClock,
    allowCommands: options.allowCommands ?? "fixture",
    ...(taskMs !== undefined && { taskMs }),
    ...(protocolVersion && { versions: [protocolVersion], defaultVersion: protocolVersion }),
  });
  const { port, allowOrigin, allowHost = [] } = options;
  const socket = await startFetchServer((request) => server.fetch(request), { port, allowOrigin, allowHost });
  const closeServer = async (): Promise<void> => {
    await server.close();
    await socket.close();
  };
  return { url: socket.url + getPathPrefix(patches), apiKey, secondApiKey, close: closeServer };
}

async function loadPatches(
  ids: string | string[] = [],
  kind: string,
  loadPatchSets: () => Promise<ServerPatchSet[]>,
): Promise<ServerPatch[]> {
  const patchSets = ids.length > 0 ? await loadPatchSets() : [];
  return [ids].flat().flatMap((id) => {
    const patchSet = patchSets.find((candidate) => candidate.id === id.trim().toLowerCase());
    if (!patchSet)
      throw new UserError(`Unknown ${kind} "${id}". Run \`uhp-conformance list --${kind}s\` for the valid ids.`);
    return patchSet.patches;
  });
}
