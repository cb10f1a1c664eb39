import { SegmentedBody } from "../../src/traffic/segmented-body.ts";
import { MIB } from "../support/boundary-values.ts";
import { buildTarSegments, TAR_MEDIA_TYPE } from "../support/environments/archives.ts";
import { buildFilePath, putBytes, putFiles, readFileTree, sendArchive } from "../support/environments/source-files.ts";
import { createEnvironment, requireBackendSuccess } from "../support/environments/test-environment.ts";
import { createNonce, defineProbe, type Exchange, encodePath, isLoopback } from "../support/index.ts";

export const BINARY_FILE = { name: "assets/deep/blob.bin", bytes: Buffer.from([0, 255, 0xc3, 0x28, 13, 10, 0]) };

/** Content that a server might incorrectly parse, decode or normalize. */
export const SAMPLE_FILES = [
  { ...BINARY_FILE, type: "application/octet-stream" },
  { name: "assets.txt", bytes: Buffer.from("\ufeff one\r\ntwo\n\n "), type: "text/plain" },
  { name: "config/a b é.json", bytes: Buffer.from('{ "content" :  1.0 }\n'), type: "application/json" },
  { name: "config/.empty", bytes: Buffer.alloc(0), type: "text/plain" },
];

export const writtenSourceFilesProbe = defineProbe({
  async run(server) {
    const environment = await createEnvironment(server, "files");
    await putFiles(server, environment, { "assets.txt": "an earlier content, which is longer than the later one" });
    const files = [];
    for (const sample of SAMPLE_FILES) {
      const putExchange = await putBytes(server, buildFilePath(environment, sample.name), sample.bytes, sample.type);
      files.push({ ...sample, put: putExchange, read: await server.get(buildFilePath(environment, sample.name)) });
    }
    return {
      environment,
      files,
      tree: await readFileTree(server, environment),
      object: await server.get(environment.path),
    };
  },
});

/** Each path resolves to a run-tagged name one level above the root, so it is harmless if a server follows it. */
export const pathTraversalProbe = defineProbe({
  changes: { written: writtenSourceFilesProbe },
  async run(server, { written: { environment } }) {
    const name = server.createResourceName("escape");
    const [urlExchanges, bodyExchanges]: [Exchange[], Exchange[]] = [[], []];
    for (const traversalPath of [`../${name}`, `config/../../${name}`]) {
      // The slashes are percent-encoded, because the HTTP client would otherwise normalize the path.
      const requestPath = `${environment.path}${encodePath`/files/${traversalPath}`}`;
      urlExchanges.push(
        await putBytes(server, requestPath, createNonce()),
        await server.get(requestPath),
        await server.delete(requestPath),
      );
      bodyExchanges.push(await server.post(`${environment.path}/directories`, { path: `${traversalPath}-directory` }));
    }
    return { name, urlExchanges, bodyExchanges, tree: await readFileTree(server, environment) };
  },
});

export const createDirectoryProbe = defineProbe({
  changes: { written: writtenSourceFilesProbe },
  async run(server, { written: { environment } }) {
    const createDirectoryExchange = await server.post(`${environment.path}/directories`, { path: "brand/logos" });
    return { createDirectoryExchange, tree: await readFileTree(server, environment) };
  },
});

export const deleteFilesProbe = defineProbe({
  deletes: { written: writtenSourceFilesProbe },
  async run(server, { written: { environment } }) {
    const deletePath = async (name: string): Promise<PathDeletion> => ({
      name,
      exchange: await server.delete(buildFilePath(environment, name)),
      tree: await readFileTree(server, environment),
    });
    const [directory, file] = [await deletePath("assets"), await deletePath("config/.empty")];
    const missingFilePath = buildFilePath(environment, `config/${createNonce()}.txt`);
    const missingFileExchanges = [await server.get(missingFilePath), await server.delete(missingFilePath)];
    return {
      directory,
      file,
      missing: missingFileExchanges,
      nestedFileRead: await server.get(buildFilePath(environment, BINARY_FILE.name)),
    };
  },
});

export interface PathDeletion {
  name: string;
  exchange: Exchange;
  tree: Exchange;
}

/** No field reports the size limit. Only a loopback server is sent more than the usual 25 MiB. */
export const largeFileProbe = defineProbe({
  async run(server) {
    const environment = await createEnvironment(server, "large");
    const requestPath = buildFilePath(environment, "large.bin");
    let storedBytes = Buffer.from(createNonce());
    requireBackendSuccess(await putBytes(server, requestPath, storedBytes), "environments.file-put");
    for (const size of isLoopback(server.target.baseUrl) ? [MIB + 1, 25 * MIB + 1] : [MIB + 1]) {
      const bytes = Buffer.alloc(size);
      // A server may close the connection on an oversized body, so its response may be lost.
      const putExchange = await putBytes(server, requestPath, new SegmentedBody([bytes])).catch(() => undefined);
      if (putExchange?.ok) {
        storedBytes = bytes;
        continue;
      }
      const fileRead = await server.get(requestPath);
      const archive = { body: new SegmentedBody(buildTarSegments({ "other.bin": bytes })), type: TAR_MEDIA_TYPE };
      const importExchange = await sendArchive(server, environment, archive).catch(() => undefined);
      // Without a response, the file may or may not have been stored.
      const wasStored = !putExchange && fileRead.bytes.equals(bytes);
      return {
        expectedBytes: wasStored ? bytes : storedBytes,
        read: fileRead,
        wasRejected: !wasStored,
        rejection: putExchange && { put: putExchange, size },
        imported: importExchange,
      };
    }
    return { expectedBytes: storedBytes, read: await server.get(requestPath) };
  },
});
