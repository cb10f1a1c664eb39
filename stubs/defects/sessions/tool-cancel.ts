import {
  createFailedOutcome,
  defineDefect,
  isInToolCall,
  overrideMethod,
  overrideTaskOutcome,
} from "../../patches/index.ts";

export default [
  defineDefect(
    "cancel-during-tool-call-reads-failed",
    "sessions.cancel-status-cancelled",
    overrideTaskOutcome((outcome, task) =>
      outcome.status === "cancelled" && isInToolCall(task)
        ? createFailedOutcome("harness_error", "The command was killed.")
        : outcome,
    ),
  ),
  defineDefect(
    "cancel-leaves-command-running",
    "sessions.cancel-stops-tool",
    overrideMethod("shell", "runCommandLine", (original, task, line) =>
      original({ ...task, ended: new AbortController() }, line),
    ),
  ),
  defineDefect(
    "cancel-leaves-child-process-running",
    "sessions.cancel-stops-tool",
    overrideMethod("shell", "runProgram", (original, task, name, args) =>
      original(name === "sh" ? { ...task, ended: new AbortController() } : task, name, args),
    ),
  ),
];
