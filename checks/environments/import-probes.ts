import {
  type Archive,
  type ArchiveMembers,
  createTarArchive,
  createZipArchive,
} from "../support/environments/archives.ts";
import {
  buildFilePath,
  type FileContentsByPath,
  putFiles,
  readFileTree,
  sendArchive,
} from "../support/environments/source-files.ts";
import { createEnvironment, type TestEnvironment } from "../support/environments/test-environment.ts";
import { createNonce, defineProbe, type Exchange, type Probe, type TargetClient } from "../support/index.ts";

export interface ImportResult {
  exchange: Exchange;
  /** The files that the import should have written, each with its GET response. */
  files: { name: string; content: FileContentsByPath[string]; read: Exchange }[];
  tree: Exchange;
}

async function importArchive(
  server: TargetClient,
  environment: TestEnvironment,
  archive: Archive,
  expected: FileContentsByPath,
  query?: string,
): Promise<ImportResult> {
  const exchange = await sendArchive(server, environment, archive, query);
  const files = Object.entries(expected).map(async ([name, content]) => ({
    name,
    content,
    read: await server.get(buildFilePath(environment, name)),
  }));
  return { exchange, files: await Promise.all(files), tree: await readFileTree(server, environment) };
}

function buildProjectFiles(): FileContentsByPath {
  return {
    "readme.txt": createNonce(),
    "src/deep/blob.bin": Buffer.from([0, 255, 13, 10, 0x80]),
    ".config/kept": createNonce(),
  };
}

/** Unsafe archive members that are harmless if extracted: each resolves to a run-tagged name in the parent or /tmp. */
function buildUnsafeMembers(name: string): Record<"link" | "traversal" | "absolute", ArchiveMembers> {
  return {
    link: { [`${name}-link`]: { linkTo: `../${name}-target` } },
    traversal: { [`../${name}-up`]: "x", [`src/../../${name}-around`]: "x" },
    absolute: { [`/tmp/${name}-absolute`]: "x" },
  };
}

function defineImportProbe(createArchive: (members: ArchiveMembers) => Archive): Probe<ArchiveImports> {
  return defineProbe({
    async run(server) {
      const environment = await createEnvironment(server, "import");
      const importAndRead = (archive: Archive, expected: FileContentsByPath): Promise<ImportResult> =>
        importArchive(server, environment, archive, expected);
      const importWithValidFiles = async (members: ArchiveMembers): Promise<ImportResult> => {
        const [before, after] = [{ [`${createNonce()}.txt`]: createNonce() }, { "src/after.txt": createNonce() }];
        return importAndRead(createArchive({ ...before, ...members, ...after }), { ...before, ...after });
      };

      const [first, second] = [buildProjectFiles(), buildProjectFiles()];
      const flatImport = await importAndRead(createArchive(first), first);
      const inWrapper = Object.entries(second).map(([name, content]) => [`wrapper/${name}`, content]);
      const untypedArchive = {
        ...createArchive({ "wrapper/": "", ...Object.fromEntries(inWrapper) }),
        type: "application/octet-stream",
      };
      const wrappedImport = await importAndRead(untypedArchive, second);
      const [inner, siblingFiles] = [createNonce(), { "lib/beside.txt": createNonce(), ".beside": createNonce() }];
      const nestedImport = await importAndRead(createArchive({ "wrapper/lib/inner.txt": inner }), {
        "lib/inner.txt": inner,
      });
      const unwrappedImport = await importAndRead(createArchive(siblingFiles), siblingFiles);
      const unsafeName = server.createResourceName("stray");
      const { link, traversal, absolute } = buildUnsafeMembers(unsafeName);
      return {
        environment,
        flatImport,
        wrappedImport,
        nonWrapperImports: [nestedImport, unwrappedImport],
        unsafeName,
        link: await importWithValidFiles(link),
        traversal: await importWithValidFiles(traversal),
        absolute: await importWithValidFiles(absolute),
      };
    },
  });
}

export interface ArchiveImports
  extends Record<"flatImport" | "wrappedImport" | "link" | "traversal" | "absolute", ImportResult> {
  environment: TestEnvironment;
  /** A single directory inside the wrapper, and a directory next to a dotfile. Neither must be stripped. */
  nonWrapperImports: ImportResult[];
  /** A substring of the name of every member that must not be extracted. */
  unsafeName: string;
}

export const zipImportsProbe = defineImportProbe(createZipArchive);
export const tarImportsProbe = defineImportProbe(createTarArchive);

export const repeatedImportsProbe = defineProbe({
  changes: { earlier: zipImportsProbe },
  async run(server, { earlier: { environment } }) {
    const unrelatedFiles = { "one/bystander.txt": createNonce() };
    await putFiles(server, environment, { ...unrelatedFiles, "one/shared.txt": createNonce() });
    const invalidImports = [
      await sendArchive(
        server,
        environment,
        { body: Buffer.from("no archive"), type: "application/zip" },
        "?replace=1",
      ),
      await server.post(`${environment.path}/import`, { replace: true }),
    ];
    const afterInvalid = await server.get(buildFilePath(environment, "one/bystander.txt"));
    await putFiles(server, environment, unrelatedFiles);

    const overlayFiles = { "one/shared.txt": createNonce(), "two/new.txt": createNonce() };
    const overlayImport = await importArchive(server, environment, createZipArchive(overlayFiles), {
      ...unrelatedFiles,
      ...overlayFiles,
    });
    const replacementFiles = { "only.txt": createNonce() };
    const replacingImport = await importArchive(
      server,
      environment,
      createZipArchive(replacementFiles),
      replacementFiles,
      "?replace=1",
    );
    return {
      invalid: invalidImports,
      afterInvalid,
      overlayImport,
      replacingImport,
      object: await server.get(environment.path),
    };
  },
});
