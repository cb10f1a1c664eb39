import type { Capability } from "../../../src/protocol/capabilities.ts";
import {
  defineVariant,
  deleteField,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  setField,
  updateField,
} from "../../patches/index.ts";
import { SESSION_ROUTES } from "../../patches/routes.ts";
import {
  expiredQuestionPatch,
  interruptTurnsPatch,
  listQuestionCallsPatch,
  unlimitedHistoryPatch,
} from "../../patches/turns.ts";

const OPTIONAL_CAPABILITIES: Capability[] = ["input_history", "input_requests", "resume", "session_branching"];

const capabilityVariants = OPTIONAL_CAPABILITIES.flatMap((capability) => {
  const name = capability.replaceAll("_", "-");
  const onlyThisCapability = Object.fromEntries(
    OPTIONAL_CAPABILITIES.map((candidate) => [candidate, candidate === capability]),
  );
  return [
    defineVariant(`${name}-off`, overrideOptions({ capabilities: { [capability]: false } })),
    defineVariant(`${name}-alone`, overrideOptions({ capabilities: onlyThisCapability })),
  ];
});

export default [
  ...capabilityVariants,
  defineVariant("history-unbounded", unlimitedHistoryPatch),
  defineVariant(
    "history-of-one-pair-at-most",
    overrideMethod("history", "isWithinLimits", (_, messages) => messages.length <= 2),
  ),
  defineVariant(
    "history-turn-per-message",
    overrideMethod("history", "importHistory", (original, task) => {
      for (const message of task.input.priorMessages) {
        const turns = task.session.turns.splice(0);
        original({ ...task, input: { ...task.input, priorMessages: [message] } });
        task.session.turns.unshift(...turns);
      }
    }),
  ),
  defineVariant(
    "imported-false-left-out",
    mutateSuccessResponse(
      SESSION_ROUTES.turns,
      updateField("turns.*.imported", (imported) => imported || undefined),
    ),
  ),
  defineVariant(
    "turns-with-unknown-ends",
    mutateSuccessResponse(SESSION_ROUTES.turns, setField("turns.*.completed_at", null)),
  ),
  defineVariant(
    "questions-never-expire",
    overrideMethod("questions", "computeExpiry", () => undefined),
  ),
  defineVariant("questions-expire-at-once", expiredQuestionPatch),
  defineVariant(
    "base-cannot-ask",
    overrideMethod("tools", "isDisabled", (original, task, name) => name === "ask_user" || original(task, name)),
  ),
  defineVariant("question-lists-its-call", listQuestionCallsPatch),
  defineVariant(
    "branch-position-left-out",
    mutateSuccessResponse(SESSION_ROUTES.read, deleteField("branched_from.turn")),
  ),
  defineVariant("turns-interrupted", interruptTurnsPatch),
];
