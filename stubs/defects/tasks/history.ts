import {
  defineDefect,
  type Mutation,
  mutateSuccessResponse,
  overrideMethod,
  type ServerPatch,
  updateField,
} from "../../patches/index.ts";
import { SESSION_ROUTES } from "../../patches/routes.ts";
import { decodeAsLatin1 } from "../../patches/text.ts";
import { filterHistory, unlimitedHistoryPatch } from "../../patches/turns.ts";
import { ApiError, createInvalidInputError } from "../../server/errors.ts";

/** Applies `overrides` to the listed turns whose `imported` field equals `imported`. */
function mutateListedTurns(imported: boolean, overrides: object): ServerPatch {
  const mutation: Mutation = updateField("turns.*", (turn) =>
    turn.imported === imported ? { ...turn, ...overrides } : turn,
  );
  return mutateSuccessResponse(SESSION_ROUTES.turns, mutation);
}

export default [
  defineDefect(
    "harness-gets-last-100-messages",
    "tasks.history-given-to-harness",
    unlimitedHistoryPatch,
    overrideMethod("agent", "getHistory", (original, task) => original(task).slice(-100)),
  ),
  defineDefect(
    "imported-reply-decoded-as-latin1",
    "tasks.history-kept-as-turns",
    unlimitedHistoryPatch,
    overrideMethod("turns", "getReplyText", (original, turn) =>
      turn.imported ? decodeAsLatin1(original(turn) ?? "") : original(turn),
    ),
  ),
  defineDefect(
    "history-parts-refused",
    "tasks.history-assistant-content",
    overrideMethod("inputs", "parseMessage", (original, caller, item, param) => {
      if (item.role === "assistant" && Array.isArray(item.content))
        throw createInvalidInputError("Expected a string.", param);
      return original(caller, item, param);
    }),
  ),
  defineDefect(
    "history-files-refused",
    "tasks.history-files",
    overrideMethod("inputs", "parseTaskInput", (original, caller, request) => {
      const input = original(caller, request);
      if (input.priorMessages.some(({ files }) => files.length > 0))
        throw createInvalidInputError("Files go in the last message.");
      return input;
    }),
  ),
  defineDefect(
    "history-kept-from-harness",
    "tasks.history-given-to-harness",
    filterHistory(({ imported }) => !imported),
  ),
  defineDefect(
    "history-not-imported",
    "tasks.history-kept-as-turns",
    overrideMethod("history", "shouldImportHistory", () => false),
  ),
  defineDefect(
    "history-lost-to-a-late-developer-message",
    "tasks.history-kept-as-turns",
    overrideMethod("inputs", "parseTaskInput", (original, caller, request) => {
      const input = original(caller, request);
      const firstUserIndex = input.items.findIndex(({ role }) => role === "user");
      return input.items.slice(firstUserIndex).some(({ role }) => role === "developer")
        ? { ...input, priorMessages: [] }
        : input;
    }),
  ),
  defineDefect(
    "history-turns-unmarked",
    "tasks.history-kept-as-turns",
    mutateListedTurns(true, { imported: undefined }),
  ),
  defineDefect(
    "history-imported-backwards",
    "tasks.history-kept-as-turns",
    overrideMethod("history", "importHistory", (original, task) => {
      original(task);
      task.session.turns.reverse();
    }),
  ),
  defineDefect(
    "history-joined-to-own-message",
    "tasks.history-last-user-is-task",
    overrideMethod("history", "importHistory", (original, task) => {
      original(task);
      task.turn.user = [...task.input.priorMessages.map(({ text }) => text), task.turn.user].join("\n");
    }),
  ),
  defineDefect(
    "history-turns-incomplete",
    "tasks.history-turns-completed",
    mutateListedTurns(true, { status: "incomplete" }),
  ),
  defineDefect(
    "history-turns-at-epoch",
    "sessions.turn-imported-times",
    mutateListedTurns(true, { created_at: 0, completed_at: 0 }),
  ),
  defineDefect(
    "history-marks-own-turn",
    "sessions.turn-imported-false",
    overrideMethod("history", "importHistory", (original, task) => {
      original(task);
      task.turn.imported = task.input.priorMessages.length > 0;
    }),
  ),
  defineDefect(
    "history-imports-system-messages",
    "tasks.history-system-messages",
    overrideMethod("history", "importHistory", (original, task) => {
      const userMessages = task.input.guidance.map((text) => ({ role: "user" as const, text, files: [], item: {} }));
      original({ ...task, input: { ...task.input, priorMessages: [...userMessages, ...task.input.priorMessages] } });
    }),
  ),
  defineDefect(
    "history-imported-on-continuation",
    "tasks.history-not-on-continuation",
    overrideMethod("history", "shouldImportHistory", (original, task) =>
      original({ ...task, turn: { ...task.turn, previousId: null } }),
    ),
  ),
  defineDefect(
    "history-over-bound-refused",
    "tasks.history-over-bound-not-refused",
    overrideMethod("history", "isWithinLimits", (original, messages) => {
      if (!original(messages)) throw new ApiError(400, "invalid_input", "There are too many earlier messages.");
      return true;
    }),
  ),
  defineDefect(
    "history-over-bound-trimmed",
    "tasks.history-over-bound-imports-none",
    unlimitedHistoryPatch,
    overrideMethod("history", "importHistory", (original, task) =>
      original({ ...task, input: { ...task.input, priorMessages: task.input.priorMessages.slice(-20) } }),
    ),
  ),
  defineDefect(
    "history-drops-late-system-messages",
    "tasks.history-system-messages",
    overrideMethod("inputs", "normalizeItems", (original, request) =>
      original(request).filter(({ role }, index) => index === 0 || (role !== "system" && role !== "developer")),
    ),
  ),
  defineDefect(
    "history-drops-assistant-messages",
    "sessions.turn-assistant",
    overrideMethod("history", "importHistory", (original, task) => {
      const priorMessages = task.input.priorMessages.filter(({ role }) => role === "user");
      original({ ...task, input: { ...task.input, priorMessages } });
    }),
  ),
];
