/** Searches for a sequence of commands after which the server and a model differ, and shrinks it. */
import { array, assert, nat, noBias, property, sample, subarray } from "fast-check";
import { Blocked, throwInconclusive } from "../assert/skip-signals.ts";
import type { TargetClient } from "../driver/target-client.ts";
import { type AttemptResult, type CommandSource, listViolatedIds, type Observation, runAttempt } from "./attempt.ts";
import { COMMANDS_PER_ATTEMPT, computeMaxTaskCount, type ExplorationBudget } from "./budget.ts";
import type { Command, Model } from "./model.ts";

export interface ExplorationResult {
  /** One for each requirement that was evaluated. Failed ones come from the replay, which is in the run's traffic. */
  observations: Observation[];
  /** The seed and the commands of the replay. */
  occursIn?: string;
  /** The first violation that prevented a command. The search went on without that command's group. */
  blocked?: Blocked;
}

export class Explorer<State> {
  private readonly server: TargetClient;
  private readonly model: Model<State>;
  private readonly data: Record<string, unknown>;
  private readonly budget: ExplorationBudget;
  private readonly excludedCommands = new Set<Command<State>>();
  private remainingTaskCount: number;
  private remainingRequestCount = 0;
  private expiresAt = 0;

  constructor(server: TargetClient, model: Model<State>, data: Record<string, unknown>, budget: ExplorationBudget) {
    this.server = server;
    this.model = model;
    this.data = data;
    this.budget = budget;
    const { maxTasksPerAttempt = 0 } = model;
    // The replay's tasks are reserved.
    this.remainingTaskCount = computeMaxTaskCount(budget, maxTasksPerAttempt) - maxTasksPerAttempt;
  }

  async explore(): Promise<ExplorationResult> {
    const choicesArbitrary = noBias(array(nat(), { minLength: COMMANDS_PER_ATTEMPT, maxLength: COMMANDS_PER_ATTEMPT }));
    const { seed } = this.server.target;
    const passed = new Map<string, Observation>();
    let firstBlocked: Blocked | undefined;
    this.resetLimits();
    for (const choices of await sample(choicesArbitrary, { seed, numRuns: this.budget.attemptCount })) {
      if (!this.hasBudget()) break;
      const attempt = await this.runUnrecordedAttempt((state, executed) =>
        this.chooseCommand(choices, state, executed),
      );
      const [violatedId] = listViolatedIds(attempt);
      const lastCommand = attempt.commands.at(-1);
      const isCommandBlocked = attempt.signal instanceof Blocked && lastCommand !== undefined;
      if (isCommandBlocked) this.excludeGroup(lastCommand);
      const needsReplay = isCommandBlocked ? !firstBlocked : violatedId || attempt.signal;
      const { observations, occursIn, blocked }: ExplorationResult = needsReplay
        ? await this.replay(violatedId ? await this.shrink(attempt.commands, violatedId) : attempt.commands, violatedId)
        : { observations: [...attempt.observations.values()] };
      firstBlocked ??= blocked;
      for (const observation of observations) passed.set(observation.requirementId, observation);
      if (occursIn) return { observations: [...passed.values()], occursIn, blocked: firstBlocked };
    }
    return { observations: [...passed.values()], blocked: firstBlocked };
  }

  private excludeGroup(command: Command<State>): void {
    const group = this.model.commands.find((candidate) => candidate.includes(command)) ?? [command];
    for (const member of group) this.excludedCommands.add(member);
  }

  /** A choice selects among the enabled commands, so that no generated step is wasted. */
  private chooseCommand(
    choices: number[],
    state: State,
    executed: readonly Command<State>[],
  ): Command<State> | undefined {
    const { commands, finalCommand, maxTasksPerAttempt = 0 } = this.model;
    const choice = choices[executed.length];
    if (choice === undefined) return undefined;
    const isEnabled = (command: Command<State>): boolean =>
      !this.excludedCommands.has(command) && command.isEnabled(state);
    if (executed.length === choices.length - 1 && finalCommand && isEnabled(finalCommand)) return finalCommand;
    const mayStartTask = executed.filter(({ startsTask }) => startsTask).length < maxTasksPerAttempt;
    const groups = commands
      .map((group) => group.filter((command) => (mayStartTask || !command.startsTask) && isEnabled(command)))
      .filter((group) => group.length > 0);
    const group = groups[choice % groups.length];
    return group?.[Math.floor(choice / groups.length) % group.length];
  }

  /** Returns the shortest subsequence found that violates `violatedId`. */
  private async shrink(failing: Command<State>[], violatedId: string): Promise<Command<State>[]> {
    let shortest = failing;
    const formatKey = (commands: Command<State>[]): string => commands.map(({ name }) => name).join("\n");
    const isPassingByKey = new Map([[formatKey(failing), false]]);
    const isPassing = async (commands: Command<State>[]): Promise<boolean> => {
      const knownResult = isPassingByKey.get(formatKey(commands));
      if (knownResult !== undefined || !this.hasBudget()) return knownResult ?? true;
      const attempt = await this.runUnrecordedAttempt(buildReplaySource(commands));
      const hasPassed = !listViolatedIds(attempt).includes(violatedId);
      for (const sequence of [commands, attempt.commands]) isPassingByKey.set(formatKey(sequence), hasPassed);
      if (!hasPassed && attempt.commands.length < shortest.length) shortest = attempt.commands;
      return hasPassed;
    };
    this.resetLimits();
    // One removal can make another possible, so shrinking repeats until it removes nothing.
    for (let previous: Command<State>[] = []; previous !== shortest && shortest.length > 1;) {
      previous = shortest;
      const steps = shortest.map((command) => ({ command }));
      const errors: unknown[] = [];
      const predicate = async (subsequence: typeof steps): Promise<boolean> =>
        errors.length > 0 ||
        isPassing(subsequence.map(({ command }) => command)).catch((error) => errors.push(error) > 0);
      // `assert` always rejects, since its example fails. `isPassing` keeps the result.
      await assert(property(subarray(steps), predicate), { examples: [[steps]], numRuns: 1 }).catch(() => {});
      // fast-check would take an exception, such as an interruption, for a counterexample.
      if (errors.length > 0) throw errors[0];
    }
    return shortest;
  }

  /** Runs `commands` in the run's own traffic, and leaves their objects to the run's cleanup. */
  private async replay(commands: Command<State>[], violatedId: string | undefined): Promise<ExplorationResult> {
    const attempt = await runAttempt(this.server, this.model, this.data, buildReplaySource(commands));
    const { signal } = attempt;
    const names = attempt.commands.map(({ name }, index) => `${index + 1}. ${name}`);
    const occursIn = `--seed ${this.server.target.seed}, after: ${names.join(", ") || "the setup"}`;
    this.remainingTaskCount -= attempt.commands.filter(({ startsTask }) => startsTask).length;
    const observations = [...attempt.observations.values()];
    if (signal instanceof Blocked) {
      const blocked = new Blocked(signal.requirement, { ...signal.failure, occursIn });
      if (attempt.commands.length === 0) throw blocked;
      return { observations, blocked };
    }
    if (signal) throw signal;
    if (listViolatedIds(attempt).length > 0) return { observations, occursIn };
    if (violatedId)
      throwInconclusive(`A violation of ${violatedId} did not recur in its replay. Run again with ${occursIn}`);
    return { observations };
  }

  private runUnrecordedAttempt(getNextCommand: CommandSource<State>): Promise<AttemptResult<State>> {
    return this.server.runUnrecorded(async (server) => {
      const attempt = await runAttempt(server, this.model, this.data, getNextCommand);
      this.remainingRequestCount -= server.getExchanges().length;
      this.remainingTaskCount -= attempt.commands.filter(({ startsTask }) => startsTask).length;
      return attempt;
    });
  }

  private resetLimits(): void {
    this.remainingRequestCount = this.budget.requestCount;
    this.expiresAt = this.server.clock.now() + this.budget.durationMs;
  }

  /** Whether another attempt may start. */
  private hasBudget(): boolean {
    const hasTasks = this.remainingTaskCount >= (this.model.maxTasksPerAttempt ?? 0);
    return hasTasks && this.remainingRequestCount > 0 && this.server.clock.now() < this.expiresAt;
  }
}

/** Skips each command that is not enabled when its turn comes. */
function buildReplaySource<State>(commands: Command<State>[]): CommandSource<State> {
  const remaining = commands.values();
  return (state) => remaining.find((command) => command.isEnabled(state));
}
