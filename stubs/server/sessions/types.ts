import type { OwnedResource } from "../access/scope.ts";
import type { ErrorBody } from "../errors.ts";
import type { Harness } from "../harnesses/types.ts";
import type { JsonObject } from "../json.ts";
import type { OutputItem, Question, Task, TaskStatus } from "../tasks/types.ts";

/** A file in a session's working directory. Immutable, so checkpoints can share it. */
export interface SessionFile {
  readonly id: string;
  /** Relative to the working directory. */
  readonly path: string;
  readonly bytes: Uint8Array;
  readonly createdAt: number;
  /** True if the agent wrote it, false if the client sent it. */
  readonly isArtifact: boolean;
}

export interface Session extends OwnedResource {
  id: string;
  containerId: string;
  /** The session's index in creation order. */
  serial: number;
  harness: Harness;
  createdAt: number;
  updatedAt: number;
  turns: Turn[];
  /** The working directory, by path. */
  files: Map<string, SessionFile>;
  running?: Task;
  /** The question that awaits an answer. */
  question?: Question;
  /** The interrupted turn that a resume would continue. */
  interrupted?: Task;
  branchedFrom?: { response_id: string; session_id: string; turn: number };
}

/** One exchange of a session. A client reads it as a response, and as an item of the session's turns. */
export interface Turn extends OwnedResource {
  id: string;
  session: Session;
  previousId: string | null;
  model: string;
  status: TaskStatus;
  error: ErrorBody | null;
  incompleteReason: string | null;
  /** The user's message. */
  user: string;
  inputItems: JsonObject[];
  output: OutputItem[];
  usage: JsonObject | null;
  metadata: JsonObject;
  store: boolean;
  /** True if it was copied from the input or from another session, and never ran here. */
  imported: boolean;
  createdAt: number;
  completedAt: number | null;
  /** The environment that it read. */
  environment?: { id: string; version: number };
  /** The artifacts that it wrote, by path. */
  written: Map<string, SessionFile>;
  /** The working directory as the turn left it. */
  checkpoint?: ReadonlyMap<string, SessionFile>;
}
