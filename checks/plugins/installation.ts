import { defineInvalidCreatesProbe } from "../support/harnesses/rejected-writes.ts";
import {
  expectHarnessUnchanged,
  expectListedCount,
  getEnabledState,
} from "../support/harnesses/settings-assertions.ts";
import { defineCheck, expect, skipAssertion } from "../support/index.ts";
import { definePluginCreateProbe } from "../support/plugins/install-probes.ts";
import {
  buildPlugin,
  buildPluginWithManifest,
  buildSchemaId,
  buildSkillFile,
  buildTextFile,
  TRAVERSAL_FILE_NAME,
} from "../support/plugins/packages.ts";
import {
  expectNoComponents,
  expectOnePlugin,
  expectSameFiles,
  findSkippedEntries,
  getComponentNames,
  requirePluginFiles,
} from "../support/plugins/plugin-helpers.ts";
import {
  definePluginUpdateProbe,
  forgedDerivedFieldsProbe,
  pluginLifecycleProbe,
  rejectedUpdatesProbe,
  resavedByBlobProbe,
  resavedPluginProbe,
} from "./edit-probes.ts";
import { expectConflict, expectPluginInvalid, expectTraversalRejected } from "./rejections.ts";

export default [
  defineCheck({
    id: "P-05",
    title: "PUT /v1/harnesses/{id} that changes only the harness's name preserves the plugin's files",
    uses: { resaved: resavedPluginProbe },
    verifies: {
      "plugins.survives-put"({ resaved: { exchange, read, filesBefore, filesAfter } }) {
        const paths = requirePluginFiles(filesBefore).pluckField("path");
        expect(exchange).toHaveStatus(200);
        expectOnePlugin(read);
        expect(filesAfter).toHaveSuccessStatus();
        if (filesAfter.ok) expect(requirePluginFiles(filesAfter).pluckField("path")).toHaveSameMembers(paths);
        else skipAssertion("GET of the plugin files did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "P-150",
    title:
      "PUT /v1/harnesses/{id} with the body returned by GET keeps the plugin, and copies nothing from it into the `mcpServers` or `skills` field",
    uses: { resaved: resavedPluginProbe, byBlob: resavedByBlobProbe },
    verifies: {
      "plugins.survives-put"({ resaved: { before, read, filesBefore, filesAfter } }) {
        expectSameFiles(filesBefore, filesAfter);
        for (const listField of ["mcpServers", "skills"] as const) {
          expect(getComponentNames(read.getField("plugins.0"), listField)).toHaveSameMembers(
            getComponentNames(before.getField("plugins.0"), listField),
          );
        }
      },
      "plugins.direct-fields-unmixed": ({ resaved }) => expectNoComponents(resaved.read),
      "plugins.blob-handle-keeps-package"({ byBlob }) {
        if (!byBlob) return skipAssertion("the Plugin object has no blob field");
        if (!byBlob.filesBefore.ok)
          return skipAssertion("GET of the plugin files before the update did not return 2xx");
        expect(byBlob.exchange).toHaveSuccessStatus();
        expectSameFiles(byBlob.filesBefore, byBlob.filesAfter);
      },
    },
  }),
  defineCheck({
    id: "P-151",
    title: "PUT /v1/harnesses/{id} installs, changes, disables and removes plugins",
    uses: { lifecycle: pluginLifecycleProbe },
    verifies: {
      "plugins.install-on-update"({ lifecycle: { afterAdd, afterSecondAdd } }) {
        expect(getComponentNames(afterAdd.read, "plugins")).toEqual(["sample"]);
        expect(getComponentNames(afterSecondAdd.read, "plugins")).toHaveSameMembers(["sample", "other"]);
      },
      "plugins.derived-on-every-write"({ lifecycle: { afterChange, afterRevision } }) {
        const plugin = afterChange.read.getField("plugins.0");
        if (!plugin.isPresent) return skipAssertion("the plugin is absent from the harness");
        expect(plugin).atField("manifest.version").toEqual("2");
        expect(getComponentNames(plugin, "skills")).toEqual(["new"]);
        expect(plugin.getField("skipped")).toMeetCondition(
          findSkippedEntries(plugin, "broken").length === 0,
          "no entry from the previous package",
        );
        expect(getComponentNames(afterRevision.read.getField("plugins.0"), "skills")).toEqual(["revised"]);
      },
      "plugins.disabled-stays-installed"({ lifecycle: { afterDisable, afterSecondAdd } }) {
        if (!afterDisable.filesBefore.ok)
          return skipAssertion("GET of the plugin files before the update did not return 2xx");
        expect(afterDisable.read).atField("plugins.0.enabled").toEqual(false);
        expectSameFiles(afterDisable.filesBefore, afterDisable.filesAfter);
        expect(getEnabledState(afterSecondAdd.read.getField("plugins").findItem("name", "sample"))).toEqual(true);
      },
      "plugins.put-replaces"({ lifecycle: { afterChange, afterReplace, afterRemoveAll } }) {
        if (afterChange.filesAfter.ok)
          expect(requirePluginFiles(afterChange.filesAfter).pluckField("path")).notToContain(
            buildSkillFile("old").path,
          );
        else skipAssertion("GET of the plugin files did not return 2xx");
        expect(getComponentNames(afterReplace.read, "plugins")).notToContain("sample");
        expect(afterReplace.filesAfter).toHaveStatusMatching(
          "an error status for the files of a removed plugin",
          (status) => status >= 400,
        );
        expect(getComponentNames(afterRemoveAll.read, "plugins")).toEqual([]);
      },
    },
  }),
  defineCheck({
    id: "P-152",
    title:
      "The server ignores a plugin's `manifest`, `mcpServers`, `skills` and `skipped` fields in a request, and derives them from the plugin's files",
    uses: { forged: forgedDerivedFieldsProbe },
    verifies: {
      "plugins.derived-fields-accepted": ({ forged }) => expect(forged.exchange).toHaveSuccessStatus(),
      "plugins.derived-fields-not-stored"({ forged }) {
        for (const plugin of forged.reads.flatMap((read) => read.getField("plugins").getItems())) {
          for (const field of ["manifest.version", "mcpServers", "skipped"])
            expect(plugin).atField(field).toBeEmptyOrAbsent();
          expect(getComponentNames(plugin, "skills")).notToContain("forged");
        }
      },
    },
  }),
  defineCheck({
    id: "P-153",
    title: "A plugin whose name differs from its manifest's name returns 422 plugin_invalid",
    uses: {
      same: definePluginCreateProbe({ ...buildPlugin("sample"), name: "sample" }),
      other: definePluginCreateProbe(...["other", "Sample"].map((name) => ({ ...buildPlugin("sample"), name }))),
    },
    verifies: {
      "plugins.name-mismatch"({ same, other }) {
        for (const exchange of same) expect(exchange).toHaveSuccessStatus();
        other.map(expectPluginInvalid);
      },
    },
  }),
  defineCheck({
    id: "P-154",
    title: "POST or PUT of a harness that returns an error for an invalid plugin creates and changes nothing",
    uses: {
      edits: rejectedUpdatesProbe,
      creates: defineInvalidCreatesProbe(
        ...["Invalid", "sample"].map((name) => ({ plugins: [buildPlugin("sample"), buildPlugin(name)] })),
      ),
    },
    verifies: {
      "plugins.manifest-fatal": ({ edits: [invalid] }) => {
        if (invalid) expectPluginInvalid(invalid.exchange);
        else skipAssertion("the invalid plugin was not sent");
      },
      "plugins.refused-write-atomic"({ edits, creates }) {
        for (const edit of edits.filter(({ exchange }) => !exchange.ok)) {
          expectHarnessUnchanged(edit, "plugins");
          expect(getComponentNames(edit.read, "plugins")).toHaveSameMembers(getComponentNames(edit.before, "plugins"));
          expectSameFiles(edit.filesBefore, edit.filesAfter);
        }
        for (const { exchange, list } of creates) {
          if (!exchange.ok) expectListedCount(list, "name", exchange.requestJson.getField("name").value, 0);
          else skipAssertion("the invalid write request returned 2xx");
        }
      },
    },
  }),
  defineCheck({
    id: "P-158",
    title: "PUT /v1/harnesses/{id} rejects the same invalid packages as POST /v1/harnesses",
    uses: {
      traversal: definePluginUpdateProbe(buildPlugin("sample", buildTextFile(`../${TRAVERSAL_FILE_NAME}`))),
      withoutManifest: definePluginUpdateProbe({ files: [buildSkillFile("guide")] }),
      unsupported: definePluginUpdateProbe(buildPluginWithManifest({ $schema: buildSchemaId("plugin", "0.0.1") })),
      misnamed: definePluginUpdateProbe({ ...buildPlugin("sample"), name: "another" }),
      duplicate: definePluginUpdateProbe(buildPlugin("other")),
    },
    verifies: {
      "plugins.path-escape-rejected": ({ traversal }) => expectTraversalRejected(traversal),
      "plugins.manifest-required": ({ withoutManifest }) => expectPluginInvalid(withoutManifest),
      "plugins.manifest-unsupported-schema": ({ unsupported }) =>
        expect(unsupported).toHaveError(422, "unsupported_plugin_schema"),
      "plugins.name-mismatch": ({ misnamed }) => expectPluginInvalid(misnamed),
      "plugins.duplicate-name": ({ duplicate }) => expectConflict(duplicate),
    },
  }),
];
