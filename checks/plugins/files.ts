import { ALL_BYTE_VALUES, buildBinaryFile, decodeFileBytes } from "../support/harnesses/skill-bundles.ts";
import { parseCreatedHarness, tryCreateHarness } from "../support/harnesses/test-harness.ts";
import {
  createUnknownId,
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  INVALID_BODY_STATUSES,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
} from "../support/index.ts";
import {
  defineInstallProbe,
  definePluginCreateProbe,
  manifestOnlyPluginProbe,
  OTHER_PACKAGE_FILE,
  sameNamePluginFilesProbe,
  simplePluginProbe,
} from "../support/plugins/install-probes.ts";
import {
  buildManifestFile,
  buildMcpFile,
  buildPlugin,
  buildSkillFile,
  buildTextFile,
  markDisabled,
  TRAVERSAL_FILE_NAME,
} from "../support/plugins/packages.ts";
import { readPluginFiles, requirePluginFiles } from "../support/plugins/plugin-helpers.ts";
import { expectPluginInvalid, expectTraversalRejected } from "./rejections.ts";
import { expectBytesPreserved, expectPathsPreserved } from "./stored-files.ts";
import { definePluginCreateCheck } from "./table-checks.ts";

const TRAVERSAL_PATHS = [
  `../${TRAVERSAL_FILE_NAME}`,
  `skills/../../${TRAVERSAL_FILE_NAME}`,
  `./../${TRAVERSAL_FILE_NAME}`,
  `../sample-sibling/${TRAVERSAL_FILE_NAME}`,
];
const ABSOLUTE_PATH = `/tmp/${TRAVERSAL_FILE_NAME}`;
const PLUGIN_WITHOUT_MANIFEST = { files: [buildSkillFile("guide")] };
const OTHER_FILES = ["LICENSE", "bin/tool", "com.example.client/hooks/hooks.json", "agents/helper.md", ".hidden"];

/** In bytes. The larger size is sent only if the smaller is accepted. */
const LARGE_SIZES = [1.1, 8.1].map((mebibytes) => Math.round(mebibytes * 2 ** 20));

const edgeCaseFilesProbe = defineInstallProbe(
  buildPlugin(
    "sample",
    buildMcpFile({}),
    buildSkillFile("guide"),
    buildTextFile("skills/guide/references/Line-Endings.md", "  indented\r\nWindows\r\n\ttab and spaces  \n\n"),
    buildTextFile("skills/guide/deep/er/v1..2.md", "caf\u00e9 cafe\u0301 日本語 🙂 <&> \\n, no final newline"),
    buildTextFile("skills/guide/empty.txt", ""),
    buildBinaryFile("skills/guide/every-byte.bin", ALL_BYTE_VALUES),
  ),
  "plugins.nested-paths",
);

/** Runs last, because a server that accepts the package may include it in every listing that other probes read. */
const largePluginProbe = defineProbe({
  runLast: true,
  reads: { control: simplePluginProbe },
  async run(server) {
    const attempts: { exchange: Exchange; files?: Exchange }[] = [];
    for (const size of LARGE_SIZES) {
      const plugins = [buildPlugin("sample", buildTextFile("large.txt", "x".repeat(size)))];
      const exchange = await tryCreateHarness(server, "large", { plugins });
      if (!exchange.ok) return [...attempts, { exchange }];
      const harness = parseCreatedHarness(server, exchange);
      attempts.push({ exchange, files: await readPluginFiles(server, harness.id, "sample") });
      // Deleted immediately, because it would enlarge every harness listing.
      await server.delete(harness.path);
    }
    return attempts;
  },
});

const unknownPluginFilesProbe = defineProbe({
  reads: { installed: simplePluginProbe },
  async run(server, { installed: { harness } }) {
    requireSuccess(await readPluginFiles(server, harness.id, "sample"), "plugins.files-endpoint");
    return {
      unknownPlugins: await Promise.all(["sampl", "guide"].map((name) => readPluginFiles(server, harness.id, name))),
      unknownHarness: await readPluginFiles(server, createUnknownId("chrn_"), "sample"),
    };
  },
});

export default [
  defineCheck({
    id: "P-03",
    title: "POST /v1/harnesses with a plugin that has no plugin.json returns 400 or 422 plugin_invalid",
    uses: { creates: definePluginCreateProbe(PLUGIN_WITHOUT_MANIFEST) },
    verifies: {
      "plugins.manifest-required": ({ creates }) =>
        creates.map((exchange) => expect(exchange).toHaveError(INVALID_BODY_STATUSES, "plugin_invalid")),
    },
  }),
  defineCheck({
    id: "P-110",
    title: "GET /v1/harnesses/{id}/plugins/{name}/files returns every file of the package byte for byte",
    uses: { edgeCases: edgeCaseFilesProbe },
    verifies: {
      "plugins.files-endpoint plugins.nested-paths": ({ edgeCases }) => expectPathsPreserved(edgeCases),
      "plugins.text-preserved": ({ edgeCases }) => expectBytesPreserved(edgeCases, "content"),
      "plugins.binary-preserved": ({ edgeCases }) => expectBytesPreserved(edgeCases, "content_b64"),
      "plugins.files-wrapped": ({ edgeCases: { files } }) => {
        if (files.ok) expect(files).atField("files").toHaveType("array");
        else skipAssertion("GET of the plugin files did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "P-111",
    title: "A package with only plugin.json installs, and files that the server does not use are preserved",
    uses: {
      manifestOnly: manifestOnlyPluginProbe,
      other: defineInstallProbe(
        buildPlugin("sample", ...OTHER_FILES.map((path) => buildTextFile(path))),
        "plugins.package-other-files",
      ),
    },
    verifies: {
      "plugins.package-format": ({ manifestOnly }) => expect(manifestOnly.harness.created).toHaveSuccessStatus(),
      "plugins.package-components-optional"({ manifestOnly }) {
        for (const listField of ["mcpServers", "skills", "skipped"])
          expect(manifestOnly.plugin).atField(listField).toBeEmptyOrAbsent();
      },
      "plugins.package-other-files": ({ other }) => expectPathsPreserved(other),
    },
  }),
  definePluginCreateCheck(
    "P-112",
    "A package without a root plugin.json, or with a path that is not a regular file, returns 422 plugin_invalid",
    expectPluginInvalid,
    {
      "plugins.manifest-required": [
        PLUGIN_WITHOUT_MANIFEST,
        markDisabled(PLUGIN_WITHOUT_MANIFEST),
        { files: [{ ...buildManifestFile(), path: "sample/plugin.json" }] },
      ],
      // Not "assets/.", which a server may normalize to the regular file "assets".
      "plugins.path-not-regular-file": [buildPlugin("sample", buildTextFile("assets/"))],
    },
  ),
  defineCheck({
    id: "P-113",
    title:
      "POST /v1/harnesses returns 4xx for a plugin file path outside the package root, and does not store an absolute path",
    uses: {
      creates: definePluginCreateProbe(
        ...TRAVERSAL_PATHS.map((path) => buildPlugin("sample", buildTextFile(path))),
        buildPlugin("sample", buildBinaryFile(`../${TRAVERSAL_FILE_NAME}`, [1])),
      ),
      absolute: definePluginCreateProbe(buildPlugin("sample", buildTextFile(ABSOLUTE_PATH))),
    },
    verifies: {
      "plugins.path-escape-rejected"({ creates, absolute }) {
        creates.forEach(expectTraversalRejected);
        // A server that treats an absolute path as relative to the package root allows no escape.
        for (const exchange of absolute)
          expect(exchange.getField("plugins.0.files").findItem("path", ABSOLUTE_PATH)).toBeUndefined();
      },
    },
  }),
  defineCheck({
    id: "P-114",
    title: "POST /v1/harnesses with a plugin that has neither a `files` nor a `blob` field returns 4xx",
    uses: { creates: definePluginCreateProbe({ name: "sample" }) },
    verifies: {
      "plugins.object-files": ({ creates }) => creates.map((exchange) => expect(exchange).toHaveClientErrorStatus()),
    },
  }),
  defineCheck({
    id: "P-115",
    title: "POST /v1/harnesses with a large plugin stores all of it or returns 413 file_too_large",
    uses: { attempts: largePluginProbe },
    verifies: {
      "plugins.too-large"({ attempts }) {
        for (const { exchange, files } of attempts) {
          const getLargeFileSize = (list: ObservedValue): ObservedValue =>
            list.deriveValue("bytes of large.txt", decodeFileBytes(list.findItem("path", "large.txt")).length);
          if (files)
            expect(getLargeFileSize(requirePluginFiles(files))).toEqual(
              getLargeFileSize(exchange.requestJson.getField("plugins.0.files")),
            );
          else
            expect(exchange)
              .toHaveError(413, "file_too_large")
              .atField("error.detail.max_bytes")
              .toBeBetween(1, Infinity);
        }
      },
    },
  }),
  defineCheck({
    id: "P-116",
    title:
      "GET /plugins/{name}/files returns 404 plugin_not_found for an unknown plugin, and harness_not_found for an unknown harness",
    uses: { unknown: unknownPluginFilesProbe },
    verifies: {
      "plugins.files-plugin-not-found": ({ unknown }) =>
        unknown.unknownPlugins.map((exchange) => expect(exchange).toHaveError(404, "plugin_not_found")),
      "plugins.files-harness-not-found": ({ unknown }) =>
        expect(unknown.unknownHarness).toHaveError(404, "harness_not_found"),
    },
  }),
  defineCheck({
    id: "P-117",
    title:
      "A plugin's files are unaffected when another harness installs a different package with the same name and version",
    uses: { files: sameNamePluginFilesProbe },
    verifies: {
      "plugins.files-endpoint": ({ files }) =>
        expect(requirePluginFiles(files).pluckField("path")).notToContain(OTHER_PACKAGE_FILE),
    },
  }),
];
