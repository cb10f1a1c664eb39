import type { Capability, ConformanceClass } from "../protocol/capabilities.ts";
import type { Version } from "../protocol/versions.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { ObservedValue } from "../traffic/observed-value.ts";

/** What is known of the server and the run before any probe starts. */
export interface Target {
  /** With no trailing slash. */
  baseUrl: string;
  /** The version under test, sent as `UHP-Version` in every request. */
  version: Version;
  /** The class under test. */
  class: ConformanceClass;
  discovery: Exchange;
  /** The capabilities that the server reports as true, of those that the version under test has. */
  capabilities: ReadonlySet<Capability>;
  /** The harness that tasks run on. The run did not create it, so no probe may modify it. */
  harness: { id: string; object: ObservedValue } | undefined;
  model: string | undefined;
  pluginMcpUrl: string | undefined;
  /** Additional CA certificates, in PEM. */
  ca: string | undefined;
  /** Whether the user lets a build install packages from public registries. */
  installPackages: boolean;
  /** Seeds every generated value that `--seed` repeats. */
  seed: number;
  /** For detecting leaked keys. A request selects its key with the `key` option. */
  keys: { first: string | undefined; second: string | undefined };
  /** The prefix of the name of every object that this run creates. */
  runTag: string;
}
