import {
  defineInvalidCreatesProbe,
  defineInvalidUpdatesProbe,
  expectInvalidBodyStatus,
  expectWritesRejected,
} from "../support/harnesses/rejected-writes.ts";
import {
  expectHarnessUnchanged,
  expectListedCount,
  expectNameNotTruncated,
  expectSettingsMatch,
} from "../support/harnesses/settings-assertions.ts";
import { tryCreateHarness, UNSUPPORTED_BASE } from "../support/harnesses/test-harness.ts";
import {
  configuredHarnessProbe,
  defineResaveProbe,
  harnessLifecycleProbe,
  harnessWithToolsProbe,
  immutableFieldsProbe,
  minimalHarnessProbe,
  readOnlyFieldsCreateProbe,
} from "../support/harnesses/write-probes.ts";
import { readTestHarness } from "../support/harnesses/writes.ts";
import {
  createNonce,
  defineCheck,
  defineProbe,
  type Exchange,
  encodePath,
  expect,
  INVALID_BODY_STATUSES,
  markOptional,
  requireSuccess,
  skipAssertion,
} from "../support/index.ts";

const UNKNOWN_FIELD = `flavour_${createNonce()}`;
const UNKNOWN_FIELD_CASES = ["mint", { nested: true }, false, []].map((value) => ({ [UNKNOWN_FIELD]: value }));
const UNKNOWN_MODEL = { default_model: `no-such-model-${createNonce()}` };
const UNKNOWN_BASE = { base: UNSUPPORTED_BASE, default_model: undefined };

const harnessAndMemoriesProbe = defineProbe({
  reads: { harness: minimalHarnessProbe },
  run: async (server, { harness }) => ({
    read: await readTestHarness(server, harness),
    memories: await server.get(encodePath`/v1/harnesses/${harness.id}/memories`),
  }),
});

function expectModelNotAvailable(exchange: Exchange): void {
  expect(exchange).toHaveError(422, "model_not_available");
}

export default [
  defineCheck({
    id: "F-01",
    title: "A harness can be created with POST, updated with PUT and deleted with DELETE under /v1/harnesses",
    uses: { lifecycle: harnessLifecycleProbe },
    verifies: {
      "harnesses.create": ({ lifecycle }) =>
        expect(lifecycle.harness.created).toHaveStatus(200).toMatchSchema("Harness"),
      "harnesses.update": ({ lifecycle: { harness, renamed } }) =>
        expect(renamed.exchange).toHaveStatus(200).atField("base").toEqualSameField(harness.created),
      "harnesses.delete": ({ lifecycle }) => expect(lifecycle.deleted.exchange).toHaveStatus(200, 204),
      "harnesses.deleted-is-gone": ({ lifecycle }) => {
        if (lifecycle.deleted.exchange.ok) expect(lifecycle.deleted.read).toHaveStatus(404);
        else skipAssertion("the DELETE of the harness did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "F-02",
    title: "POST /v1/harnesses with an unsupported base returns 400 or 422",
    uses: { exchange: defineProbe({ run: (server) => tryCreateHarness(server, "refused", UNKNOWN_BASE) }) },
    verifies: {
      "harnesses.create-unsupported-base": ({ exchange }) => expectInvalidBodyStatus(exchange),
    },
  }),
  defineCheck({
    id: "F-101",
    title:
      "After POST /v1/harnesses, GET /v1/harnesses/{id} and GET /v1/harnesses return the harness with the settings that were sent",
    uses: { lifecycle: harnessLifecycleProbe, configured: configuredHarnessProbe },
    verifies: {
      "harnesses.create": ({ lifecycle: { harness, renamed, listed } }) => {
        expect(renamed.before).atField("id").toEqual(harness.id);
        expectListedCount(listed, "id", harness.id, 1);
      },
      "harnesses.create-field-mapping": ({ configured: { harness, read } }) => {
        for (const observedHarness of [harness.created, requireSuccess(read, "harnesses.create")])
          expectSettingsMatch(harness.created, observedHarness);
      },
      "harnesses.name-not-truncated": ({ configured }) => expectNameNotTruncated(configured.harness.created),
    },
  }),
  defineCheck({
    id: "F-102",
    title:
      "POST /v1/harnesses with an unsupported or missing base returns unsupported_base or invalid_input and creates nothing",
    uses: {
      unsupported: defineInvalidCreatesProbe(UNKNOWN_BASE),
      missing: defineInvalidCreatesProbe({ base: undefined, default_model: undefined }),
    },
    verifies: {
      "harnesses.create-unsupported-base": ({ unsupported }) =>
        expectWritesRejected(unsupported, (exchange) => expect(exchange).toHaveError(422, "unsupported_base")),
      "harnesses.create-base-required": ({ missing }) =>
        expectWritesRejected(missing, (exchange) =>
          expect(exchange).toHaveError(INVALID_BODY_STATUSES, "unsupported_base", "invalid_input"),
        ),
    },
  }),
  defineCheck({
    id: "F-103",
    title: "POST or PUT of a harness with an unknown field returns 422 with an error that names the field",
    uses: {
      creates: defineInvalidCreatesProbe(...UNKNOWN_FIELD_CASES),
      updates: defineInvalidUpdatesProbe(...UNKNOWN_FIELD_CASES),
      misspelled: defineInvalidCreatesProbe({ system_promt: "Answer briefly." }),
    },
    verifies: {
      "harnesses.create-unknown-field": ({ creates, misspelled }) =>
        expectWritesRejected([...creates, ...misspelled], (exchange) => expect(exchange).toHaveStatus(422)),
      "harnesses.update-unknown-field": ({ updates }) =>
        expectWritesRejected(updates, (exchange) => expect(exchange).toHaveStatus(422)),
      "harnesses.unknown-field-named": ({ creates, updates }) =>
        [...creates, ...updates].map(({ exchange }) =>
          expect(exchange).atField("error").toContainTextDeep(UNKNOWN_FIELD),
        ),
      "harnesses.unknown-field-suggestion": ({ misspelled }) =>
        misspelled.map(({ exchange }) =>
          expect(exchange)
            .atField("error")
            .toSatisfy("a mention of system_prompt", (error) => /system_?prompt/i.test(JSON.stringify(error))),
        ),
    },
  }),
  defineCheck({
    id: "F-104",
    title: "A default_model that the base does not support returns 422 model_not_available",
    uses: { creates: defineInvalidCreatesProbe(UNKNOWN_MODEL), updates: defineInvalidUpdatesProbe(UNKNOWN_MODEL) },
    verifies: {
      "harnesses.create-model-not-available": ({ creates }) => expectWritesRejected(creates, expectModelNotAvailable),
      "harnesses.update-model-not-available": ({ updates }) => expectWritesRejected(updates, expectModelNotAvailable),
    },
  }),
  defineCheck({
    id: "F-105",
    title: "POST or PUT of a harness accepts and ignores the read-only `id`, `object` and `createdAt` fields",
    uses: { created: readOnlyFieldsCreateProbe, immutableFields: immutableFieldsProbe },
    verifies: {
      "harnesses.read-only-fields-ignored versioning.harness-read-only-fields-ignored": ({
        created,
        immutableFields: { baseline, forged },
      }) => {
        expect(created).toHaveSuccessStatus().atField("id").notToEqual(created.requestJson.getField("id"));
        if (created.getField("createdAt").isPresent)
          expect(created).atField("createdAt").notToEqual(created.requestJson.getField("createdAt"));
        else skipAssertion("the harness has no createdAt field");
        requireSuccess(baseline.exchange, "harnesses.update");
        expect(forged.exchange).toHaveSuccessStatus();
      },
    },
  }),
  defineCheck({
    id: "F-106",
    title: "PUT /v1/harnesses/{id} with the body returned by GET succeeds and changes nothing",
    uses: {
      settings: defineResaveProbe(configuredHarnessProbe, "verbatim"),
      tools: markOptional(defineResaveProbe(harnessWithToolsProbe, "verbatim")),
    },
    verifies: {
      "harnesses.read-body-saves": ({ settings, tools }) => {
        for (const savedSettings of tools ? [settings, tools] : [settings]) {
          expect(savedSettings.exchange).toHaveSuccessStatus();
          expectHarnessUnchanged(savedSettings);
        }
      },
    },
  }),
  defineCheck({
    id: "F-107",
    title: "A harness's memories are served at GET /v1/harnesses/{id}/memories, not as a field of the harness",
    uses: { harness: harnessAndMemoriesProbe },
    verifies: {
      "harnesses.memories-not-a-field": ({ harness }) => {
        expect(harness.read).atField("memories").toBeUndefined();
        expect(harness.memories).toHaveSuccessStatus();
      },
    },
  }),
];
