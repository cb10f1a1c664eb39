/** Runs one sequence of commands, and compares the server with the model after each. */
import { createAssertionContext, runWithAssertionContext } from "../assert/assertion-context.ts";
import { BackendOutage, Blocked, isBackendOutage, SkipSignal } from "../assert/skip-signals.ts";
import type { TargetClient } from "../driver/target-client.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { Assertions, Command, Model } from "./model.ts";

/** The assertions of one requirement on one exchange. */
export interface Observation {
  requirementId: string;
  exchange: Exchange;
  verify(exchange: Exchange): unknown;
  hasFailed: boolean;
}

export interface AttemptResult<State> {
  /** The commands that were executed. An attempt ends at its first failure. */
  commands: Command<State>[];
  /** By requirement id: a failed observation, or else the latest. */
  observations: Map<string, Observation>;
  signal?: SkipSignal;
}

/** Returns the next command, or undefined to end the attempt. */
export type CommandSource<State> = (state: State, executed: readonly Command<State>[]) => Command<State> | undefined;

export async function runAttempt<State>(
  server: TargetClient,
  model: Model<State>,
  data: Record<string, unknown>,
  getNextCommand: CommandSource<State>,
): Promise<AttemptResult<State>> {
  const result: AttemptResult<State> = { commands: [], observations: new Map() };
  const recordObservations = (observations: Observation[]): void => {
    for (const observation of observations) {
      const { requirementId, exchange } = observation;
      if (isBackendOutage(exchange)) throw new BackendOutage(exchange);
      if (!model.requirementIds.includes(requirementId))
        throw new Error(`The requirementIds of model ${model.id} lack ${requirementId}`);
      if (!result.observations.get(requirementId)?.hasFailed) result.observations.set(requirementId, observation);
    }
  };
  try {
    const state = await model.createState(server, data);
    while (listViolatedIds(result).length === 0) {
      const command = getNextCommand(state, result.commands);
      if (!command) break;
      result.commands.push(command);
      const assertions = command.verify?.(state) ?? {};
      recordObservations(evaluateAssertions(server, assertions, await command.execute(server, state)));
      if (listViolatedIds(result).length === 0) recordObservations(await observeState(server, model, state));
    }
  } catch (thrown) {
    if (!(thrown instanceof SkipSignal)) throw thrown;
    result.signal = thrown;
  }
  return result;
}

/** The ids of the requirements that the attempt found violated. */
export function listViolatedIds<State>({ observations, signal }: AttemptResult<State>): string[] {
  if (signal instanceof Blocked) return [signal.requirement.id];
  return [...observations.values()].filter(({ hasFailed }) => hasFailed).map(({ requirementId }) => requirementId);
}

async function observeState<State>(server: TargetClient, model: Model<State>, state: State): Promise<Observation[]> {
  const pendingReads = model.listReads(state).map(async ({ verify, ...request }) => {
    const isFinal = (read: Exchange): boolean =>
      isBackendOutage(read) || evaluateAssertions(server, verify, read).every(({ hasFailed }) => !hasFailed);
    return evaluateAssertions(server, verify, await server.pollUntil({ method: "GET", ...request }, isFinal));
  });
  // No poll may outlive the attempt, even if another one throws.
  await Promise.allSettled(pendingReads);
  return (await Promise.all(pendingReads)).flat();
}

/** Omits a requirement on which nothing was asserted. */
function evaluateAssertions({ target }: TargetClient, assertions: Assertions, exchange: Exchange): Observation[] {
  const wrongStatusExchanges = new Set<Exchange>();
  return Object.entries(assertions).flatMap(([requirementId, verify]) => {
    const context = createAssertionContext(target.version, wrongStatusExchanges);
    runWithAssertionContext(context, () => verify(exchange));
    const hasFailed = context.failures.length > 0;
    return context.assertionCount > 0 ? [{ requirementId, exchange, verify, hasFailed }] : [];
  });
}
