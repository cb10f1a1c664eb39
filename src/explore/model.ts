import type { ProbeData, ProbeDependencies } from "../definition/probe.ts";
import type { Target } from "../driver/target.ts";
import type { TargetClient } from "../driver/target-client.ts";
import type { ApiRequest } from "../http/request.ts";
import type { Exchange } from "../traffic/exchange.ts";

/** Assertions on one exchange, by requirement id. They run again for the report, so they read no mutable state. */
export type Assertions = Record<string, (exchange: Exchange) => unknown>;

/** One operation with its arguments. It names objects by role, so it keeps its meaning when others are removed. */
export interface Command<State> {
  /** Unique in its model. The report shows it. */
  name: string;
  /** Whether `execute` starts one agent task. */
  startsTask?: true;
  isEnabled(state: State): boolean;
  /** Sends the operation and updates `state` with its outcome, whichever legal one that is. */
  execute(server: TargetClient, state: State): Promise<Exchange>;
  /** Given the state before `execute`, returns the assertions on the exchange that `execute` returns. */
  verify?(state: State): Assertions;
}

/** A GET whose result the state determines. It is polled until `verify` holds. */
export interface Read extends Omit<ApiRequest, "method"> {
  verify: Assertions;
}

export interface Model<State, Dependencies extends ProbeDependencies = ProbeDependencies> {
  /** The id and title of its check. */
  id: string;
  title: string;
  /** Every key of its `Assertions`. The first determines the chapter. */
  requirementIds: string[];
  reads: Dependencies;
  notApplicableIf(target: Target): string | false;
  /** The most commands with `startsTask` in one attempt. */
  maxTasksPerAttempt?: number;
  /** Creates the objects that an attempt starts with. */
  createState(server: TargetClient, data: ProbeData<Dependencies>): Promise<State>;
  /** One group for each operation. Groups are equally likely, however many arguments they have. */
  commands: Command<State>[][];
  /** Generated only as the last command of an attempt, since nothing can follow it. */
  finalCommand?: Command<State>;
  /** What is compared with the state after each command. */
  listReads(state: State): Read[];
}
