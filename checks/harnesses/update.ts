import { isRejectedByPolicy } from "../support/errors/rejections.ts";
import {
  expectHarnessUnchanged,
  expectSettingsMatch,
  expectSkillsMatch,
} from "../support/harnesses/settings-assertions.ts";
import {
  configuredHarnessProbe,
  defineResaveProbe,
  harnessWithToolsProbe,
  immutableFieldsProbe,
  replacedSettingsProbe,
  replacedToolsProbe,
  unknownHarnessWritesProbe,
} from "../support/harnesses/write-probes.ts";
import { getWrittenName, type HarnessUpdate } from "../support/harnesses/writes.ts";
import {
  defineCheck,
  expect,
  markOptional,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
} from "../support/index.ts";

/** Returns the harness as read after a valid update, or blocks the check if the update or read failed. */
function requireUpdatedHarness({ exchange, read }: HarnessUpdate): ObservedValue {
  requireSuccess(exchange, "harnesses.update");
  return requireSuccess(read, "harnesses.update");
}

/** A server may substitute its own default for a cleared setting, so only the previous value is a failure. */
function expectSettingsCleared(update: HarnessUpdate): void {
  for (const field of ["systemPrompt", "maxStep", "timeoutSeconds"]) {
    const [previousValue, currentValue] = [
      update.before.getField(field).value,
      requireUpdatedHarness(update).getField(field),
    ];
    if (previousValue)
      expect(currentValue).toSatisfy(`no longer ${JSON.stringify(previousValue)}`, (value) => value !== previousValue);
  }
}

function expectNoSkill(update: HarnessUpdate, name: string): void {
  expect(requireUpdatedHarness(update).getField("skills").findItem("name", name)).toBeUndefined();
}

export default [
  defineCheck({
    id: "F-110",
    title: "PUT /v1/harnesses/{id} replaces the whole configuration, clearing empty and omitted settings",
    uses: { settings: replacedSettingsProbe, tools: markOptional(replacedToolsProbe) },
    verifies: {
      "harnesses.update": ({ settings: { changed } }) => {
        for (const observedHarness of [requireUpdatedHarness(changed), changed.exchange])
          expectSettingsMatch(changed.exchange, observedHarness);
        expectSkillsMatch(changed.exchange.requestJson, changed.read);
      },
      "harnesses.update-replaces": ({ settings: { changed, emptied }, tools }) => {
        expectNoSkill(changed, "first");
        expectNoSkill(emptied, "second");
        expectSettingsCleared(emptied);
        if (!tools || isRejectedByPolicy(tools.replaced.exchange))
          return skipAssertion("the update of mcpServers was not sent or was rejected by policy");
        expect(requireUpdatedHarness(tools.replaced).getField("mcpServers").findItem("name", "off")).toBeUndefined();
        for (const listField of ["mcpServers", "disabledTools"])
          expect(requireUpdatedHarness(tools.emptied).getField(listField)).toBeEmptyOrAbsent();
      },
      "harnesses.update-drops-omitted": ({ settings: { omitted } }) => {
        expectSettingsCleared(omitted);
        expectNoSkill(omitted, "first");
      },
    },
  }),
  defineCheck({
    id: "F-111",
    title: "PUT /v1/harnesses/{id} does not change the harness's `id`, `base` or `createdAt` field",
    uses: { immutableFields: immutableFieldsProbe },
    verifies: {
      "harnesses.update-keeps-id": ({ immutableFields: { harness, baseline, forged } }) => {
        requireSuccess(baseline.exchange, "harnesses.update");
        for (const { exchange, read } of [baseline, forged]) {
          if (exchange.ok) expect(exchange).atField("id").toEqual(harness.id);
          else skipAssertion("PUT /v1/harnesses/{id} did not return 2xx");
          expect(read).toHaveSuccessStatus().atField("id").toEqual(harness.id);
        }
      },
      "harnesses.update-keeps-created-at": ({ immutableFields: { baseline, forged } }) => {
        if (!baseline.before.getField("createdAt").isPresent)
          return skipAssertion("the harness has no createdAt field");
        const exchanges = [baseline, forged]
          .flatMap(({ exchange, read }) => [exchange, read])
          .filter((exchange) => exchange.ok);
        for (const exchange of exchanges) expect(exchange).atField("createdAt").toEqualSameField(baseline.before);
      },
      "harnesses.update-keeps-base": ({ immutableFields: { baseline, baseChangeSaves } }) => {
        const exchanges = baseChangeSaves
          .flatMap(({ exchange, read }) => [exchange, read])
          .filter((exchange) => exchange.ok);
        for (const exchange of exchanges) expect(exchange).atField("base").toEqualSameField(baseline.before);
      },
    },
  }),
  defineCheck({
    id: "F-112",
    title: "Renaming a harness with PUT preserves its other settings",
    uses: {
      settings: defineResaveProbe(configuredHarnessProbe, "renamed"),
      tools: markOptional(defineResaveProbe(harnessWithToolsProbe, "renamed")),
    },
    verifies: {
      "harnesses.update": ({ settings, tools }) => {
        for (const renameUpdate of tools ? [settings, tools] : [settings]) {
          expect(requireUpdatedHarness(renameUpdate)).atField("name").toEqual(getWrittenName(renameUpdate.exchange));
          expectHarnessUnchanged(renameUpdate, "name");
        }
      },
    },
  }),
  defineCheck({
    id: "F-113",
    title: "PUT and DELETE /v1/harnesses/{id} with an unknown id return 404 harness_not_found",
    uses: { unknown: unknownHarnessWritesProbe },
    verifies: {
      "harnesses.update-not-found": ({ unknown }) => expect(unknown.updated).toHaveError(404, "harness_not_found"),
      "harnesses.delete-not-found": ({ unknown }) => expect(unknown.deleted).toHaveError(404, "harness_not_found"),
    },
  }),
];
