import type { Caller } from "./access/auth.ts";
import type { Harness, HarnessConfig, HarnessWrite } from "./harnesses/types.ts";
import type { JsonObject } from "./json.ts";
import type { Session } from "./sessions/types.ts";
import type { Task } from "./tasks/types.ts";

/** The hooks of an optional protocol chapter. They run in the order of `services.extensions`. */
export interface Extension {
  /** More members for the discovery document. */
  describeServer?(hasCapability: Caller["hasCapability"]): JsonObject;
  /** The harness fields that it adds for `caller`, so that they are not rejected as unknown. */
  getHarnessFields?(caller: Caller): string[];
  /** Adds its fields to `config` before it is stored. Throwing rejects the write. */
  configureHarness?(config: HarnessConfig, write: HarnessWrite): void;
  /** More members for the harness object. */
  describeHarness?(harness: Harness, caller: Caller): JsonObject;
  onHarnessDeleted?(harness: Harness): void;
  /** More members for the session object. */
  describeSession?(session: Session): JsonObject;
  onSessionDeleted?(session: Session): void;
  /** Adds skills, MCP servers, mounts or metadata to a task that is not yet accepted. Throwing rejects the task. */
  admitTask?(task: Task): void;
  /** Runs after `response.created` and before the agent. Use it to connect, prime and register tools. */
  startTurn?(task: Task): void | Promise<void>;
  /** Runs once the turn has its final status, whichever it is, and before the terminal event. */
  endTurn?(task: Task): void;
  close?(): void | Promise<void>;
}
