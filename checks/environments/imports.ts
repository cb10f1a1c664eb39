import { getTreePaths, joinTreePaths } from "../support/environments/source-files.ts";
import { requireBackendSuccess } from "../support/environments/test-environment.ts";
import { defineCheck, expect, requireSuccess, skipAssertion } from "../support/index.ts";
import {
  type ArchiveImports,
  type ImportResult,
  repeatedImportsProbe,
  tarImportsProbe,
  zipImportsProbe,
} from "./import-probes.ts";

const uses = { zip: zipImportsProbe, tar: tarImportsProbe };
type ImportsByFormat = Record<keyof typeof uses, ArchiveImports>;

function expectImportResult({ exchange, files }: ImportResult): void {
  expect(exchange)
    .toHaveStatus(200)
    .toMatchSchema("EnvironmentImportResult")
    .toMatchFieldsIfPresent({ written: files.length, count: files.length, skipped: 0 });
}

function expectFilesImported({ exchange, files }: ImportResult): void {
  expect(exchange).toHaveStatus(200);
  for (const { read, content } of exchange.ok ? files : []) expect(read).toHaveStatus(200).toHaveBodyBytes(content);
}

/** The imports of each archive format that the server accepts. */
function getAcceptedImports({ zip, tar }: ImportsByFormat): ArchiveImports[] {
  requireBackendSuccess(zip.flatImport.exchange, "environments.import-zip");
  return tar.flatImport.exchange.ok ? [zip, tar] : [zip];
}

function buildMembersDroppedAssertion(
  kind: "link" | "traversal" | "absolute",
  ...suffixes: string[]
): (importsByFormat: ImportsByFormat) => void {
  return (importsByFormat) => {
    for (const { unsafeName, [kind]: imported } of getAcceptedImports(importsByFormat)) {
      expectFilesImported(imported);
      for (const suffix of suffixes) expect(joinTreePaths(imported.tree)).notToContain(`${unsafeName}-${suffix}`);
    }
  };
}

export default [
  defineCheck({
    id: "EN-115",
    title:
      "POST /v1/environments/{id}/import extracts a zip or tar archive with its subdirectories, and strips a single top-level directory",
    uses,
    verifies: {
      "environments.import-zip": ({ zip }) => expectImportResult(zip.flatImport),
      "environments.import-tar": ({ tar }) => expectImportResult(tar.flatImport),
      "environments.import-keeps-tree": (importsByFormat) =>
        getAcceptedImports(importsByFormat).map(({ flatImport }) => expectFilesImported(flatImport)),
      "environments.import-strips-wrapper"(importsByFormat) {
        for (const { wrappedImport, nonWrapperImports } of getAcceptedImports(importsByFormat)) {
          for (const importResult of [wrappedImport, ...nonWrapperImports]) expectFilesImported(importResult);
          expect(getTreePaths(wrappedImport.tree)).notToContain("wrapper");
        }
      },
    },
  }),
  defineCheck({
    id: "EN-116",
    title:
      "POST /v1/environments/{id}/import omits symbolic links and paths outside the root, and counts them in the `skipped` field",
    uses,
    verifies: {
      "environments.import-drops-links": buildMembersDroppedAssertion("link", "link"),
      "environments.import-drops-escapes": buildMembersDroppedAssertion("traversal", "up", "around"),
      "environments.import-drops-absolute-paths": buildMembersDroppedAssertion("absolute", "absolute"),
      "environments.import-counts-skipped"(importsByFormat) {
        const exchanges = getAcceptedImports(importsByFormat).flatMap(({ link, traversal, absolute }) => [
          link.exchange,
          traversal.exchange,
          absolute.exchange,
        ]);
        for (const exchange of exchanges.filter(({ ok }) => ok))
          expect(exchange).atField("skipped").toBeBetween(1, Infinity);
      },
    },
  }),
  defineCheck({
    id: "EN-117",
    title:
      "POST /v1/environments/{id}/import adds to the existing files, replaces them with ?replace=1, and returns 422 for an invalid archive",
    uses: { zip: zipImportsProbe, later: repeatedImportsProbe },
    verifies: {
      "environments.import-overlay"({ zip, later }) {
        requireBackendSuccess(zip.flatImport.exchange, "environments.import-zip");
        expectFilesImported(later.overlayImport);
      },
      "environments.import-replace"({ zip, later: { replacingImport } }) {
        requireBackendSuccess(zip.flatImport.exchange, "environments.import-zip");
        expectFilesImported(replacingImport);
        if (replacingImport.exchange.ok) expect(getTreePaths(replacingImport.tree)).toEqual(["only.txt"]);
        else skipAssertion("the import with replace=1 did not return 2xx");
      },
      "environments.import-invalid"({ later: { invalid, afterInvalid } }) {
        for (const exchange of invalid) expect(exchange).toHaveError(422, "environment_invalid");
        expect(afterInvalid).toHaveStatus(200);
      },
      "environments.source-edit-keeps-version": ({ later }) =>
        expect(requireSuccess(later.object, "environments.get")).atField("status").toEqual("empty"),
    },
  }),
];
