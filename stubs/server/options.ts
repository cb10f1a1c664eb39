import { type Clock, systemClock } from "../../src/common/clock.ts";
import { MIB } from "../../src/common/limits.ts";
import type { Capability, ConformanceClass } from "../../src/protocol/capabilities.ts";
import { PROTOCOL_VERSIONS, type Version } from "../../src/protocol/versions.ts";

export const DEFAULT_API_KEY = "uhp-reference-key-first";
export const DEFAULT_SECOND_API_KEY = "uhp-reference-key-second";

export interface ServerOptions {
  apiKey: string;
  /** The key of another principal, who sees nothing of the first. */
  secondApiKey: string;
  versions: Version[];
  /** The version for a request without `UHP-Version`. Defaults to the newest of `versions`. */
  defaultVersion: Version;
  class: ConformanceClass;
  /** Overrides. A capability that is not named is on wherever the class and the version allow it. */
  capabilities: Partial<Record<Capability, boolean>>;
  /** How long an ordinary task takes. */
  taskMs: number;
  clock: Clock;
  /** The largest input file, uploaded or inline. */
  maxFileBytes: number;
  /** The largest request body. It leaves room for the largest file in base64. */
  maxBodyBytes: number;
  /** Which plugin stdio servers may run on this host: none (the plugin is rejected), only the fixture, or any. */
  allowCommands: boolean | "fixture";
  /** Whether MCP servers are contacted at addresses other than loopback. */
  allowRemoteMcp: boolean;
}

/** Applies the default of each option that is absent or undefined. */
export function resolveOptions(overrides: Partial<ServerOptions>): ServerOptions {
  const versions = overrides.versions ?? [...PROTOCOL_VERSIONS];
  const defaultVersion = overrides.defaultVersion ?? versions.toSorted().at(-1);
  if (!defaultVersion || !versions.includes(defaultVersion)) {
    throw new RangeError(`The default version must be one of the versions served: [${versions.join(", ")}].`);
  }
  return {
    apiKey: overrides.apiKey ?? DEFAULT_API_KEY,
    secondApiKey: overrides.secondApiKey ?? DEFAULT_SECOND_API_KEY,
    versions,
    defaultVersion,
    class: overrides.class ?? "full",
    capabilities: overrides.capabilities ?? {},
    taskMs: overrides.taskMs ?? 600,
    clock: overrides.clock ?? systemClock,
    maxFileBytes: overrides.maxFileBytes ?? 25 * MIB,
    allowCommands: overrides.allowCommands ?? false,
    allowRemoteMcp: overrides.allowRemoteMcp ?? false,
    maxBodyBytes: overrides.maxBodyBytes ?? 40 * MIB,
  };
}
