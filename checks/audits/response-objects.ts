import { getRequirement } from "../../src/protocol/requirements.ts";
import { collectResponseObjects, collectTerminalResponses } from "../../src/traffic/response-snapshots.ts";
import { containsText } from "../../src/traffic/text-search.ts";
import {
  defineAudit,
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  expect,
  getOutputText,
  type ObservedValue,
  TERMINAL_STATUSES,
} from "../support/index.ts";
import { contextRecallTaskProbe } from "../support/sessions/conversation-context-probes.ts";
import { streamedTaskProbe } from "../support/streaming/probes.ts";
import { timeLimitedTaskProbe } from "../support/tasks/budget-probes.ts";
import { followUpTaskProbe } from "../support/tasks/follow-up-probes.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { optionalFieldsTaskProbe, reservedFieldsTaskProbe } from "../support/tasks/request-probes.ts";
import { IGNORED_FIELDS_PATH } from "../support/tasks/task-helpers.ts";
import { collectTaskSnapshots } from "./selectors.ts";

const TOKEN_COUNT_FIELDS = ["input_tokens", "output_tokens", "total_tokens"];

/** From 2001 on, and far below any time in milliseconds. */
const UNIX_SECONDS_RANGE = [1e9, 1e11] as const;

/** A model that wrote text has read and generated tokens. */
function hasUsedTokens(response: ObservedValue): boolean {
  return response.getField("status").value === "completed" && getOutputText(response) !== "";
}

function hasOnlyZeroCounts(usage: ObservedValue): boolean {
  const tokenCounts = usage.getEntries().flatMap(([, count]) => count.number ?? []);
  return tokenCounts.length > 0 && tokenCounts.every((count) => count === 0);
}

function expectNoPlaceholderUsage(response: ObservedValue): void {
  const usage = response.getField("usage");
  expect(usage).toMeetCondition(
    !(hasUsedTokens(response) && hasOnlyZeroCounts(usage)),
    "non-zero token counts, or null",
  );
}

function expectNoUnexplainedZeroCount(response: ObservedValue): void {
  const usage = response.getField("usage");
  if (!hasUsedTokens(response) || hasOnlyZeroCounts(usage)) return;
  // Cached or reasoning tokens may be counted apart, under any key and at any depth.
  const otherEntries = usage.getEntries().filter(([name]) => !TOKEN_COUNT_FIELDS.includes(name));
  const hasOtherCounts = otherEntries.some(([, { value }]) => /[1-9]/.test(JSON.stringify(value)));
  for (const field of hasOtherCounts ? ["total_tokens"] : TOKEN_COUNT_FIELDS)
    expect(usage.getField(field)).toSatisfy("a non-zero count, or no such key", (count) => count !== 0);
}

function expectConsistentUsage(response: ObservedValue): void {
  const [input = 0, output = 0, total] = TOKEN_COUNT_FIELDS.map((field) => response.getField(["usage", field]).number);
  if (total) expect(response.getField("usage.total_tokens")).toBeBetween(input + output, Number.POSITIVE_INFINITY);
}

/** Whether the request's UHP-Version predates `requirementId`. Some probes request an older version than the run's. */
function isUnderEarlierVersion({ location }: ObservedValue, requirementId: string): boolean {
  const version = location.exchange.request.headers["uhp-version"];
  return version !== undefined && version < getRequirement(requirementId).since;
}

export default [
  defineCheck({
    id: "T-107",
    title: "metadata.ignored_fields of every response lists only fields that its request contained",
    uses: { exchanges: defineTrafficProbe(reservedFieldsTaskProbe, followUpTaskProbe, contextRecallTaskProbe) },
    verifies: {
      "tasks.ignored-fields-only-sent"({ exchanges }) {
        const snapshots = collectTaskSnapshots(exchanges);
        for (const { response, exchange } of snapshots.filter(({ exchange }) => exchange.requestJson.isPresent)) {
          // A server may report a nested field by its key or by its path.
          const wasSent = (name: string): boolean => containsText(exchange.requestJson, `"${name.split(/[.[]/)[0]}":`);
          const names = response.getField(IGNORED_FIELDS_PATH);
          expect(names).toMeetCondition(
            names.getItems().every(({ string }) => string === undefined || wasSent(string)),
            "only fields that the request contained",
          );
        }
      },
    },
  }),
  defineAudit({
    id: "T-127",
    title: "Every response object, in a body or a stream event, matches the Response schema",
    minimalProbes: [blockingTaskProbe, timeLimitedTaskProbe],
    selectValues: collectResponseObjects,
    verifies: {
      "schema.response-valid": (response) => expect(response).toMatchSchema("Response"),
      "tasks.response-object": (response) => expect(response).atField("object").toEqual("response"),
      "tasks.response-created-at": (response) =>
        expect(response)
          .atField("created_at")
          .toHaveType("integer")
          .toBeBetween(...UNIX_SECONDS_RANGE),
      "tasks.response-output": (response) => expect(response).atField("output").toHaveType("array"),
      "lifecycle.status-vocabulary": (response) =>
        expect(response)
          .atField("status")
          .toBeOneOf("in_progress", ...TERMINAL_STATUSES),
    },
  }),
  defineAudit({
    id: "T-128",
    title:
      "Every finished response has metadata.session_id, and its `usage` field is either null or has consistent, non-zero token counts",
    minimalProbes: [blockingTaskProbe, timeLimitedTaskProbe, streamedTaskProbe],
    selectValues: collectTerminalResponses,
    verifies: {
      "lifecycle.session-id-reported": (response) => expect(response).atField("metadata.session_id").toBeNonEmpty(),
      "architecture.session-id-prefix": (response) =>
        response.getField("metadata.session_id").string &&
        expect(response).atField("metadata.session_id").toStartWith("hsess"),
      "tasks.response-usage-key": (response) =>
        response.getField("usage").value === null || expect(response).atField("usage").toMatchSchema("Usage"),
      "tasks.response-usage-not-fabricated": expectNoPlaceholderUsage,
      "tasks.response-usage-no-zero-count tasks.response-usage-not-fabricated": expectNoUnexplainedZeroCount,
      "tasks.response-usage-consistent": expectConsistentUsage,
    },
  }),
  defineAudit({
    id: "T-129",
    title: "Every finished response object contains the `error`, `store` and `incomplete_details` fields",
    minimalProbes: [blockingTaskProbe],
    selectValues: collectTerminalResponses,
    verifies: {
      "tasks.response-error-key": (response) => expect(response).atField("error").toHaveType("object", "null"),
      "tasks.response-store": (response) => expect(response).atField("store").toHaveType("boolean"),
      "tasks.response-incomplete-details-key": (response) =>
        !isUnderEarlierVersion(response, "tasks.response-incomplete-details-key") &&
        expect(response).atField("incomplete_details").toBeDefined(),
    },
  }),
  defineCheck({
    id: "T-131",
    title: "Each task has exactly one response id, which is unique across tasks",
    uses: { exchanges: defineTrafficProbe(blockingTaskProbe, optionalFieldsTaskProbe, timeLimitedTaskProbe) },
    verifies: {
      "architecture.response-is-one-task"({ exchanges }) {
        const snapshots = collectTaskSnapshots(exchanges);
        const [idByExchange, exchangeById] = [new Map<Exchange, string>(), new Map<string, Exchange>()];
        for (const { id, response, exchange } of snapshots) {
          expect(response).atField("id").toEqual(idByExchange.getOrInsert(exchange, id));
          const firstExchange = exchangeById.getOrInsert(id, exchange);
          const [key, firstKey] = [exchange, firstExchange].map(({ request }) => request.headers["idempotency-key"]);
          if (firstExchange !== exchange && !(key && key === firstKey)) expect(response).atField("id").notToEqual(id);
        }
      },
    },
  }),
];
