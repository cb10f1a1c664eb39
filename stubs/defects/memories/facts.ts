import {
  applyIf,
  defineDefect,
  deleteField,
  type Json,
  mutateSuccessResponse,
  overrideMethod,
  type ServerPatch,
  setField,
  updateField,
} from "../../patches/index.ts";
import { RECORD_ROUTES } from "../../patches/routes.ts";
import { dropUtcOffset } from "../../patches/text.ts";
import { applyBodyDefaults } from "./helpers.ts";

function overrideTimelinePosition(transform: (position: Json) => object): ServerPatch {
  return overrideMethod("memories.facts", "computeTimelinePosition", (original, ...args) => {
    const position = original(...args);
    return position && { ...position, ...transform(position) };
  });
}

export default [
  defineDefect(
    "holds-empty-lists-left-out",
    "memories.holds-answer-lists",
    mutateSuccessResponse(
      RECORD_ROUTES.remember,
      updateField("conflicts", (ids) => (ids.length > 0 ? ids : undefined)),
    ),
  ),
  defineDefect(
    "holds-reports-but-does-not-end",
    "memories.holds-ends-earlier",
    overrideMethod("memories.facts", "closeFact", () => {}),
  ),
  defineDefect(
    "ended-fact-on-nobodys-behalf",
    "memories.holds-ending-writer",
    mutateSuccessResponse(RECORD_ROUTES.read, deleteField("written_by.on_behalf_of")),
  ),
  defineDefect(
    "holds-lists-stored",
    "memories.holds-lists-not-stored",
    mutateSuccessResponse(
      RECORD_ROUTES.read,
      applyIf(({ body }) => body.attributes.holds, setField("closed", []), setField("conflicts", [])),
    ),
  ),
  defineDefect(
    "history-shows-current-world-time",
    "memories.holds-history-keeps-world-time",
    mutateSuccessResponse(
      RECORD_ROUTES.history,
      updateField("data.*.time.valid_to", (_, { body }) => body.data.at(-1).time.valid_to),
    ),
  ),
  defineDefect(
    "same-instant-fact-ends-the-other",
    "memories.holds-same-instant-conflicts",
    overrideTimelinePosition(({ ended, conflicting }) => ({ ended: [...ended, ...conflicting], conflicting: [] })),
  ),
  defineDefect(
    "late-fact-left-open",
    "memories.holds-late-fact",
    overrideTimelinePosition(() => ({ validTo: null })),
  ),
  defineDefect(
    "holds-ignores-predicate",
    "memories.holds-scope",
    overrideMethod("memories.facts", "hasSamePredicate", () => true),
  ),
  defineDefect(
    "holds-ignores-subject",
    "memories.holds-scope",
    overrideMethod("memories.facts", "hasSameSubject", () => true),
  ),
  defineDefect(
    "repeated-value-ends-fact",
    "memories.holds-same-value",
    overrideMethod("memories.facts", "hasSameValue", () => false),
  ),
  defineDefect(
    "stated-at-not-taken-as-valid-from",
    "memories.valid-from-defaults-to-stated-at",
    overrideMethod("memories.facts", "resolveValidFrom", (_, _actor, _type, fact) => fact.validFrom),
  ),
  defineDefect(
    "contradicts-kept-on-one-end",
    "memories.contradicts-on-both",
    overrideMethod("memories.references", "syncContradictions", () => {}),
  ),
  defineDefect(
    "contradicted-fact-ended",
    "memories.contradicts-closes-nothing",
    mutateSuccessResponse(
      RECORD_ROUTES.read,
      applyIf(
        ({ body }) => body.references.some(({ rel }: Json) => rel === "contradicts"),
        updateField("time", (time) => ({ ...time, valid_to: time.written_at })),
      ),
    ),
  ),
  defineDefect(
    "revision-drops-references",
    "memories.reference-survives-target-revision",
    applyBodyDefaults(RECORD_ROUTES.revise, { references: [] }),
  ),
  defineDefect(
    "recall-leaves-contradiction-behind",
    "memories.recall-brings-contradiction",
    overrideMethod("memories.recall", "findContradictions", () => []),
  ),
  defineDefect(
    "contradiction-brought-for-each-result",
    "memories.recall-contradiction-once",
    overrideMethod("memories.recall", "findContradictions", (original, actor, ranked, request) =>
      ranked.flatMap((hit) => original(actor, [hit], request)),
    ),
  ),
  defineDefect(
    "forgotten-contradiction-brought",
    "memories.recall-contradiction-active-only",
    overrideMethod("memories.recall", "shouldAppendContradiction", (original, other, ranked) =>
      original({ ...other, status: "active" }, ranked),
    ),
  ),
  defineDefect(
    "ranked-contradiction-brought-again",
    "memories.recall-contradiction-once",
    overrideMethod("memories.recall", "shouldAppendContradiction", (original, other) => original(other, [])),
  ),
  defineDefect(
    "contradicts-removed-from-one-end",
    "memories.contradicts-on-both",
    overrideMethod("memories.references", "syncContradictions", (original, actor, record) =>
      original(actor, record, []),
    ),
  ),
  defineDefect(
    "note-ends-fact",
    "memories.holds-scope",
    overrideMethod("memories.facts", "isSingleValued", (original, _type, fact) => original("fact", fact)),
  ),
  defineDefect(
    "fact-start-offset-ignored",
    "memories.holds-same-instant-conflicts",
    overrideMethod("memories.facts", "getStartMs", (original, fact) =>
      original({ ...fact, validFrom: fact.validFrom && dropUtcOffset(fact.validFrom) }),
    ),
  ),
];
