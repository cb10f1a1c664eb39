import { defineCheck, defineGetProbe, expect, markOptional, type ObservedValue } from "../support/index.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";

const HARNESS_FIELDS = [
  "baseLabel",
  "defaultModel",
  "systemPrompt",
  "mcpServers",
  "disabledTools",
  "maxStep",
  "timeoutSeconds",
  "createdAt",
];
const RESPONSE_FIELDS = ["created_at", "previous_response_id", "incomplete_details"];

/** A field may be omitted or duplicated in another casing, but must not appear only in another casing. */
function expectFieldCasing(object: ObservedValue, fields: string[]): void {
  const normalizeName = (name: string): string => name.replaceAll("_", "").toLowerCase();
  const names = object.getEntries().map(([name]) => normalizeName(name));
  for (const field of fields) if (names.includes(normalizeName(field))) expect(object).atField(field).toBeDefined();
}

export default [
  defineCheck({
    id: "V-110",
    title: "Harness fields are in camelCase, and response fields are in snake_case",
    uses: { list: defineGetProbe("/v1/harnesses"), task: markOptional(blockingTaskProbe) },
    verifies: {
      "versioning.mixed-casing"({ list, task }) {
        for (const harness of list.getField("harnesses").getItems()) expectFieldCasing(harness, HARNESS_FIELDS);
        if (task) expectFieldCasing(task, RESPONSE_FIELDS);
      },
    },
  }),
];
