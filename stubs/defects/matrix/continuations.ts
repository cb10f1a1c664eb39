import { defineThoroughDefect, overrideMethod, runAfterTask } from "../../patches/index.ts";

export default [
  defineThoroughDefect(
    "session-stays-busy-after-streamed-timeout",
    "sessions.continue",
    runAfterTask((task) => {
      if (task.request.stream && task.turn.incompleteReason === "timeout") task.session.running = task;
    }),
  ),
  defineThoroughDefect(
    "session-stays-busy-after-failure",
    "sessions.continue",
    runAfterTask((task) => {
      if (task.turn.status === "failed") task.session.running = task;
    }),
  ),
  defineThoroughDefect(
    "timed-out-task-loses-its-files",
    "sessions.continue-same-files",
    runAfterTask(({ session, turn }) => {
      if (turn.incompleteReason !== "timeout") return;
      const checkpoint = session.turns.at(-2)?.checkpoint;
      for (const path of session.files.keys()) if (!checkpoint?.has(path)) session.files.delete(path);
    }),
  ),
  defineThoroughDefect(
    "failed-turn-resets-the-conversation",
    "sessions.continue-context",
    overrideMethod("agent", "getHistory", (original, task) =>
      task.session.turns.some(({ status }) => status === "failed") ? [] : original(task),
    ),
  ),
  defineThoroughDefect(
    "system-prompt-dropped-on-continuation",
    "harnesses.system-prompt-applied",
    overrideMethod("agent", "buildInstructions", (original, harness, request, input) =>
      original(harness, request, input).filter(
        (text) => !request.previous_response_id || text !== harness.config.systemPrompt,
      ),
    ),
  ),
];
