import {
  type Exchange,
  encodePath,
  hasTerminalStatus,
  type ObservedValue,
  requireSuccess,
  type TargetClient,
  type Task,
  throwBlocked,
} from "../index.ts";

/** Polls the session's turns until they include `task` and all are terminal. Undefined without session_listing. */
export async function pollTranscript(server: TargetClient, task: Task): Promise<Exchange | undefined> {
  if (!server.target.capabilities.has("session_listing")) return undefined;
  const isCurrent = (exchange: Exchange): boolean => {
    const turns = exchange.getField("turns");
    return !exchange.ok || (turns.findItem("id", task.id).isPresent && turns.getItems().every(hasTerminalStatus));
  };
  return server.pollUntil(encodePath`/v1/sessions/${task.sessionId}/turns`, isCurrent);
}

export function getTurns(transcript: Exchange | undefined): ObservedValue[] {
  if (!transcript) return [];
  const turns = requireSuccess(transcript, "sessions.turns").getField("turns");
  return Array.isArray(turns.value) ? turns.getItems() : throwBlocked("sessions.turns", turns, "an array");
}

/** Returns the stable fields of each turn, omitting those that may differ between reads, such as signed links. */
export function summarizeTranscript(transcript: Exchange): ObservedValue {
  const summarizeTurn = (turn: ObservedValue): unknown[] =>
    ["id", "status", "user", "assistant"].map((key) => turn.getField(key).value);
  return transcript.deriveValue("turns", transcript.getField("turns").getItems().map(summarizeTurn));
}

export function getImportedTurns(transcript: Exchange | undefined): ObservedValue[] {
  return getTurns(transcript).filter((turn) => turn.getField("imported").value === true);
}

/** Returns the 1-based position of `task` among its session's turns. */
export function requireTurnNumber(task: Task, transcript: Exchange | undefined): number {
  const position = getTurns(transcript).findIndex((turn) => turn.getField("id").value === task.id) + 1;
  return (
    position ||
    throwBlocked("sessions.turn-id", (transcript ?? task).getField("turns").pluckField("id"), `the id ${task.id}`)
  );
}

/** Undefined without session_listing. */
export async function fetchSession(server: TargetClient, task: Task): Promise<Exchange | undefined> {
  return server.target.capabilities.has("session_listing")
    ? server.get(encodePath`/v1/sessions/${task.sessionId}`)
    : undefined;
}
