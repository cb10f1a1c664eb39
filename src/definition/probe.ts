import type { MissingInput } from "../assert/skip-signals.ts";
import type { Target } from "../driver/target.ts";
import type { TargetClient, TaskHook } from "../driver/target-client.ts";
import type { RequestOptions } from "../http/request.ts";
import type { Exchange } from "../traffic/exchange.ts";

/** One interaction with the server. It runs at most once per run, and its dependents share the result. */
export interface Probe<Data = unknown> {
  taskCount: number;
  reads: ProbeDependencies;
  changes: ProbeDependencies;
  deletes: ProbeDependencies;
  notApplicableIf?(target: Target): string | false;
  inconclusiveIf?(target: Target): MissingInput | false;
  bypassQueue?: boolean;
  /** Waits for every probe without this option. */
  runLast?: true | "alone";
  /** If this probe is planned, it is called for each task of any probe, as soon as the task's end is observed. */
  afterEachTask?: TaskHook;
  run(server: TargetClient, data: Record<string, unknown>): Promise<Data>;
}

/** An optional dependency: its data is undefined if the probe is skipped or does not apply. */
interface OptionalProbe<Data = unknown> {
  optional: Probe<Data>;
}

export type ProbeDependencies = Record<string, Probe | OptionalProbe>;
type DependencyData<Use> =
  Use extends OptionalProbe<infer Data> ? Data | undefined : Use extends Probe<infer Data> ? Data : never;
export type ProbeData<U> = { [Name in keyof U]: DependencyData<U[Name]> };

type NoDependencies = Record<never, never>;

interface ProbeDefinition<Reads, Changes, Deletes, Data> {
  /** The number of agent tasks that the probe starts on a conformant server. */
  taskCount?: number;
  /** Dependencies, by how this probe accesses their objects. `reads` run first, then `changes` one at a time. */
  reads?: Reads;
  /** A write that should be rejected counts as a change, because a defective server may apply it. */
  changes?: Changes;
  /** Runs after all other dependents of these probes. */
  deletes?: Deletes;
  /** Returns why the probe does not apply to `target`. Needed only if its checks' requirements do not imply it. */
  notApplicableIf?(target: Target): string | false;
  /** Returns the missing user input. The probe's checks are then inconclusive, and its tasks are not planned. */
  inconclusiveIf?(target: Target): MissingInput | false;
  /** For a timing-sensitive probe: its requests do not queue behind those of other probes. */
  bypassQueue?: true;
  /**
   * Runs after every probe without this option. No probe may depend on it. `"alone"` also waits for the other last
   * probes, so that no request comes between two of its own.
   */
  runLast?: true | "alone";
  run(server: TargetClient, data: ProbeData<Reads & Changes & Deletes>): Promise<Data>;
}

export function defineProbe<
  Data,
  Reads extends ProbeDependencies = NoDependencies,
  Changes extends ProbeDependencies = NoDependencies,
  Deletes extends ProbeDependencies = NoDependencies,
>(definition: ProbeDefinition<Reads, Changes, Deletes, Data>): Probe<Data> {
  return { taskCount: 0, reads: {}, changes: {}, deletes: {}, ...definition } as Probe<Data>;
}

export function markOptional<Data>(innerProbe: Probe<Data>): OptionalProbe<Data> {
  return { optional: innerProbe };
}

export function unwrapProbe(dependency: Probe | OptionalProbe): Probe {
  return "optional" in dependency ? dependency.optional : dependency;
}

export function getDependencies({ reads, changes, deletes }: Probe): ProbeDependencies {
  return { ...reads, ...changes, ...deletes };
}

/** Defines a probe that sends one GET request. */
export function defineGetProbe(path: string, options?: RequestOptions): Probe<Exchange> {
  return defineProbe({ run: (server) => server.get(path, options) });
}

/** Returns every exchange of the run, for an audit. It runs at least `minimalProbes`, so the audit works alone. */
export function defineTrafficProbe(...minimalProbes: Probe[]): Probe<readonly Exchange[]> {
  const readDependencies = Object.fromEntries(
    minimalProbes.map((minimalProbe, index) => [index, markOptional(minimalProbe)]),
  );
  return defineProbe({ reads: readDependencies, runLast: true, run: async (server) => server.getExchanges() });
}
