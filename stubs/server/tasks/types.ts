import type { Caller } from "../access/auth.ts";
import type { ErrorBody } from "../errors.ts";
import type { Harness, McpServer, Skill } from "../harnesses/types.ts";
import type { JsonObject } from "../json.ts";
import type { Session, Turn } from "../sessions/types.ts";
import type { TaskRequest } from "./requests.ts";

export type TaskStatus = "in_progress" | "completed" | "failed" | "incomplete" | "cancelled";

export type TaskOutcome =
  | { status: "completed" | "cancelled" }
  | { status: "incomplete"; reason: string }
  | { status: "failed"; error: ErrorBody };

export interface TextPart {
  type: "output_text";
  text: string;
  annotations: JsonObject[];
}

export type ItemStatus = "in_progress" | "completed" | "incomplete";

export interface InputRequest {
  type: "input_request";
  kind: "choice" | "confirm" | "free_text" | "secret";
  prompt: string;
  options?: { id: string; label: string }[];
  expires_at?: number;
}

/** Immutable, so an event that references an item does not change after it is emitted. */
export type OutputItem = Readonly<
  { id: string; status: ItemStatus } & (
    | { type: "message"; role: "assistant"; content: TextPart[] }
    | { type: "reasoning"; summary: { type: "summary_text"; text: string }[] }
    | { type: "function_call"; call_id: string; name: string; arguments: string }
    | { type: "function_call_output"; call_id: string; output: string }
    | InputRequest
  )
>;

export interface StreamEvent extends JsonObject {
  type: string;
  sequence_number: number;
}

export interface InputFile {
  filename: string;
  /** As an upload declared it. */
  mediaType?: string;
  bytes: Uint8Array;
}

export interface Message {
  role: "user" | "assistant" | "system" | "developer";
  text: string;
  files: InputFile[];
  /** As `input_items` shows it. */
  item: JsonObject;
}

export interface Answer {
  input_request_id: string;
  answer: string;
}

export interface TaskInput {
  /** The last user message, or the note of a resume. */
  text: string;
  /** The user and assistant messages before it. */
  priorMessages: Message[];
  /** The system and developer messages. */
  guidance: string[];
  files: InputFile[];
  items: JsonObject[];
  answer?: Answer;
  isResume: boolean;
}

/** The agent's progress on a prompt. A turn that answers or resumes another inherits that turn's progress. */
interface TaskProgress {
  prompt: string;
  /** The results of the tool calls made so far, by call. */
  results: Map<string, string>;
}

export interface Question extends InputRequest {
  id: string;
  askedBy: Task;
  /** The key in `TaskProgress.results` under which the answer belongs. */
  call: string;
}

/** Takes the call's JSON arguments and returns its result. It reports a failure by throwing `ToolError`. */
export type Tool = (json: string) => string | Promise<string>;

/** A turn while it runs, with all that its agent is given. */
export interface Task {
  caller: Caller;
  request: TaskRequest;
  input: TaskInput;
  harness: Harness;
  session: Session;
  turn: Turn;

  /** The agent's system instructions, including the request's `instructions`. */
  guidance: string[];
  /** Only the enabled ones. */
  skills: Skill[];
  /** Only the enabled ones. */
  mcpServers: McpServer[];
  /** Read-only directories: maps an absolute path to its files, by relative path. */
  mounts: Map<string, ReadonlyMap<string, Uint8Array>>;
  /** The environment variables of the agent's shell. */
  variables: Map<string, string>;
  tools: Map<string, Tool>;

  progress: TaskProgress;
  /** Rounds of tool calls so far. */
  stepCount: number;
  /** Unix milliseconds. */
  startedAt: number;
  events: StreamEvent[];
  listeners: Set<(event: StreamEvent) => void>;
  /** Aborts when the task ends, however it ends. */
  ended: AbortController;
}
