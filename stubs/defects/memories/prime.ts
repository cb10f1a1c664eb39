import {
  defineDefect,
  deleteField,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  setField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES } from "../../patches/routes.ts";
import { estimateTokenCount } from "../../server/tokens.ts";
import { ignoreQueryParameter } from "./helpers.ts";

export default [
  defineDefect(
    "prime-without-tokens",
    "memories.prime",
    mutateSuccessResponse(MEMORY_ROUTES.prime, deleteField("tokens")),
  ),
  defineDefect(
    "prime-takes-standing-false",
    "memories.prime-standing-only",
    overrideMethod("memories.priming", "isStanding", (_, record) => "standing" in record.attributes),
  ),
  defineDefect(
    "prime-oldest-first",
    "memories.prime-newest-first",
    overrideMethod("memories.priming", "sortNewestFirst", (original, records) => original(records).toReversed()),
  ),
  defineDefect(
    "prime-first-record-must-fit",
    "memories.prime-budget",
    overrideMethod("memories.priming", "isWithinBudget", (_, tokens, budget) => tokens <= budget),
  ),
  defineDefect(
    "prime-never-truncated",
    "memories.prime-truncated",
    mutateSuccessResponse(MEMORY_ROUTES.prime, setField("truncated", false)),
  ),
  defineDefect("prime-ignores-depth", "memories.prime-depth", ignoreQueryParameter(MEMORY_ROUTES.prime, "depth")),
  defineDefect(
    "prime-skips-what-does-not-fit",
    "memories.prime-budget",
    patchMemoryServices(({ content }) =>
      overrideMethod("memories.priming", "primeMemory", (original, actor, memory, request) => {
        const { records } = original(actor, memory, { ...request, budget: Number.POSITIVE_INFINITY });
        return {
          ...original(actor, memory, request),
          records: records.filter(
            (record, index) => index === 0 || estimateTokenCount(content.getText(record)) <= request.budget,
          ),
        };
      }),
    ),
  ),
  defineDefect(
    "prime-ordered-by-memory",
    "memories.prime-newest-first",
    overrideMethod("memories.priming", "sortNewestFirst", (original, records) =>
      [...Map.groupBy(records, ({ memoryId }) => memoryId).values()].flatMap((group) => original(group)),
    ),
  ),
];
