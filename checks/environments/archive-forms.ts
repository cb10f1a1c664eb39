/** Imports of the archives that real tools write. */

import { gzipSync } from "node:zlib";
import {
  BOUNDARY_BYTES,
  BOUNDARY_COUNTS,
  BOUNDARY_DEPTHS,
  BOUNDARY_FILE_NAMES,
  buildBinaryContent,
  buildNestedPath,
} from "../support/boundary-values.ts";
import {
  type Archive,
  createStreamedZipArchive,
  createTarArchive,
  createZipArchive,
} from "../support/environments/archives.ts";
import {
  buildFilePath,
  type FileContentsByPath,
  findTreeEntry,
  getTreePaths,
  joinTreePaths,
  readFileTree,
  sendArchive,
} from "../support/environments/source-files.ts";
import {
  createEnvironment,
  requireBackendAvailable,
  requireBackendSuccess,
} from "../support/environments/test-environment.ts";
import { isInputRejected } from "../support/errors/rejections.ts";
import { defineCheck, defineProbe, type Exchange, expect, isLoopback, skipAssertion } from "../support/index.ts";
import { tarImportsProbe, zipImportsProbe } from "./import-probes.ts";

/** Past one page of an object store's listing. A remote server, which may store each file separately, gets fewer. */
const LOOPBACK_FILE_COUNT = 1003;
/** Past the 100 bytes of a tar header's name field. */
const LONG_PATH = `${"d".repeat(60)}/${"f".repeat(60)}`;
const EMPTY_DIRECTORY = "empty/inner";
const { spaces, multibyte, consecutiveDots, leadingDot } = BOUNDARY_FILE_NAMES;

interface FormImport {
  exchange: Exchange;
  paths: string[];
  /** The content of the archive's last file, and its GET response. */
  content: FileContentsByPath[string];
  read: Exchange;
}

/** Two top-level entries, so that no directory is a wrapper, and then `names`. Each file holds its own path. */
function buildFiles(label: string, ...names: string[]): FileContentsByPath {
  const paths = [`${label}.txt`, ...["first.txt", ...names].map((name) => `${label}/${name}`)];
  return Object.fromEntries(paths.map((path) => [path, path]));
}

function prefixPaths(prefix: string, files: FileContentsByPath): FileContentsByPath {
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [prefix + path, content]));
}

/** Every archive is imported over the earlier ones, and the tree is read last. */
const archiveFormsProbe = defineProbe({
  reads: { zip: zipImportsProbe, tar: tarImportsProbe },
  async run(server, { zip, tar }) {
    requireBackendSuccess(zip.flatImport.exchange, "environments.import-zip");
    requireBackendSuccess(tar.flatImport.exchange, "environments.import-tar");
    const environment = await createEnvironment(server, "archives");
    const importFiles = async (
      files: FileContentsByPath,
      createArchive: (files: FileContentsByPath) => Archive,
      query?: string,
    ): Promise<FormImport> => {
      const exchange = requireBackendAvailable(await sendArchive(server, environment, createArchive(files), query));
      const [lastPath = "", content = ""] = Object.entries(files).at(-1) ?? [];
      return {
        exchange,
        paths: Object.keys(files),
        content,
        read: await server.get(buildFilePath(environment, lastPath)),
      };
    };
    const names = [spaces, consecutiveDots, `.${leadingDot}`, buildNestedPath("a", BOUNDARY_DEPTHS.past10), multibyte];
    const linkName = server.createResourceName("link");
    const links = {
      [`project/${linkName}-soft`]: { linkTo: `../../${linkName}-target` },
      [`project/${linkName}-hard`]: { linkTo: `../${linkName}-target`, isHardLink: true },
    };
    const fileCount = isLoopback(server.target.baseUrl) ? LOOPBACK_FILE_COUNT : BOUNDARY_COUNTS.past100;
    const zipForms = [
      await importFiles(buildFiles("zip", ...names), (files) =>
        createZipArchive({ [`${EMPTY_DIRECTORY}/`]: "", ...files }),
      ),
      await importFiles(buildFiles("streamed"), createStreamedZipArchive),
    ];
    // The first is the default of `curl --data-binary`. A framework parses both as text.
    for (const [index, type] of ["application/x-www-form-urlencoded", "text/plain"].entries())
      zipForms.push(await importFiles(buildFiles(`typed${index}`), (files) => ({ ...createZipArchive(files), type })));
    const tarForms = [
      await importFiles(buildFiles("dotted", ...names), (files) =>
        createTarArchive({ "./": "", ...prefixPaths("./", files) }),
      ),
      await importFiles(buildFiles("ustar", LONG_PATH), createTarArchive),
      await importFiles(buildFiles("gnu", LONG_PATH), (files) => createTarArchive(files, "gnu")),
      await importFiles(buildFiles("pax", LONG_PATH), (files) =>
        createTarArchive({ "project/": "", ...prefixPaths("project/", files) }, "pax"),
      ),
    ];
    const importWithLinks = await importFiles(buildFiles("linked"), (files) =>
      createTarArchive({ ...links, ...prefixPaths("project/", files) }),
    );
    const optionalForms = [
      await importFiles(buildFiles("gzip"), (files) => ({
        body: gzipSync(createTarArchive(files).body),
        type: "application/gzip",
      })),
      await importFiles(
        buildFiles("many", ...Array.from({ length: fileCount }, (_, index) => `${index}.txt`)),
        (files) => createZipArchive(files, { level: 0 }),
      ),
      // A server may close the connection on an oversized body.
      await importFiles({ "large.bin": buildBinaryContent(BOUNDARY_BYTES.past1Mib) }, createTarArchive).catch(
        () => undefined,
      ),
    ];
    const tree = await readFileTree(server, environment);
    const overlayImport = await importFiles(buildFiles("overlay"), createZipArchive, "?replace=0");
    const afterOverlay = await server.get(buildFilePath(environment, "zip.txt"));
    return {
      zipForms,
      tarForms,
      optionalForms,
      importWithLinks,
      linkName,
      tree,
      overlay: overlayImport,
      afterOverlay,
    };
  },
});

function expectFormImported({ exchange, paths, content, read }: FormImport, tree: Exchange): void {
  expect(exchange).toHaveSuccessStatus();
  if (!exchange.ok) return;
  const treePaths = getTreePaths(tree);
  const listedPaths = new Set(treePaths.getItems().map(({ value }) => value));
  const missingPaths = paths.filter((path) => !listedPaths.has(path));
  expect(treePaths).toMeetCondition(
    missingPaths.length === 0,
    `the archive's ${paths.length} files`,
    `a tree without ${missingPaths.length} of them, such as ${missingPaths[0]}`,
  );
  expect(read).toHaveStatus(200).toHaveBodyBytes(content);
}

export default [
  defineCheck({
    id: "EN-581",
    title:
      "POST /v1/environments/{id}/import extracts ustar, pax and GNU tar archives and streamed zip archives, regardless of Content-Type",
    uses: { imports: archiveFormsProbe },
    verifies: {
      "environments.import-zip": ({ imports }) =>
        imports.zipForms.map((form) => expectFormImported(form, imports.tree)),
      "environments.import-tar": ({ imports }) =>
        imports.tarForms.map((form) => expectFormImported(form, imports.tree)),
      "environments.import-keeps-tree"({ imports: { zipForms, optionalForms, tree } }) {
        if (zipForms[0]?.exchange.ok) expect(findTreeEntry(tree, EMPTY_DIRECTORY)).atField("dir").toEqual(true);
        else skipAssertion("the import with an empty directory did not return 2xx");
        for (const archiveForm of optionalForms) {
          if (archiveForm && !isInputRejected(archiveForm.exchange)) expectFormImported(archiveForm, tree);
          else skipAssertion("the server rejected a gzipped or large archive");
        }
      },
      "environments.import-drops-links"({ imports: { importWithLinks, linkName, tree } }) {
        expectFormImported(importWithLinks, tree);
        expect(joinTreePaths(tree)).notToContain(linkName);
      },
      "environments.import-counts-skipped"({ imports: { importWithLinks } }) {
        if (importWithLinks.exchange.ok) expect(importWithLinks.exchange).atField("skipped").toBeBetween(2, Infinity);
        else skipAssertion("the import with links did not return 2xx");
      },
      "environments.import-overlay"({ imports: { overlay, afterOverlay, zipForms } }) {
        if (overlay.exchange.ok && zipForms[0]?.read.ok) expect(afterOverlay).toHaveStatus(200);
        else skipAssertion("the import with replace=0, or the first import, failed");
      },
    },
  }),
];
