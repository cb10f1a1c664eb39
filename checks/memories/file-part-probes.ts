import { skipWithoutCapability } from "../../src/definition/gates.ts";
import {
  defineProbe,
  type Exchange,
  encodePath,
  requireSuccess,
  type TargetClient,
  throwBlocked,
  throwInconclusive,
  throwNotApplicable,
} from "../support/index.ts";
import { declaresMediaType } from "../support/memories/providers.ts";
import { requireSupported } from "../support/memories/record-assertions.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { buildHasRecordsPredicate } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import {
  eraseRecords,
  fetchRecordHistory,
  parseCreatedRecord,
  rememberRecord,
  reviseRecord,
  tryCreateRecord,
} from "../support/memories/test-record.ts";
import { buildTopicSentence, RECALL_QUERIES, recallRecords } from "./search.ts";

export const PNG_BYTES = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);
export const REPLACEMENT_PNG_BYTES = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
export const ATTACHMENT_NOTE_TEXT = "The tariff is attached.";

export function isImageAbsent({ bytes }: Exchange): boolean {
  return ![PNG_BYTES, REPLACEMENT_PNG_BYTES].some((image) => bytes.equals(image));
}

export async function uploadFile(
  server: TargetClient,
  name: string,
  type: string,
  bytes: Buffer,
  throwRejected: (reason: string, exchange: Exchange) => never = throwInconclusive,
): Promise<{ id: string; name: string }> {
  const file = new File([new Uint8Array(bytes)], name, { type });
  const exchange = await server.postForm("/v1/files", { purpose: "user_data", file });
  const id = exchange.ok && exchange.getField("id").string;
  if (!id)
    return throwRejected(
      `POST /v1/files did not accept a file of type ${type}, so no record can reference one`,
      exchange,
    );
  return { id, name: exchange.getField("filename").string ?? name };
}

function uploadImage(server: TargetClient, bytes = PNG_BYTES): Promise<{ id: string; name: string }> {
  return uploadFile(server, `${server.createResourceName("logo")}.png`, "image/png", bytes);
}

/** A record whose second part is an image with a forged name, type and size. `storedFilePart` is undefined if it was rejected. */
export const imageRecordProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  notApplicableIf: skipWithoutCapability("files_input"),
  async run(server, { rootMemory }) {
    const memory = await createIsolatedMemory(server, rootMemory, "files");
    const image = await uploadImage(server);
    const file = { id: image.id, name: "forged.txt", media_type: "text/plain", bytes: 1 };
    const content = [
      { type: "text", text: "The new logo." },
      { type: "file", file, text: buildTopicSentence("under this logo") },
    ];
    const writeExchange = await tryCreateRecord(server, memory, { type: "note", content });
    const record = writeExchange.ok ? parseCreatedRecord(memory, writeExchange, "memories.file-part") : undefined;
    // The index changes if the server merges or drops parts.
    const index = writeExchange.getField("content").findItem("type", "file").location.path.at(-1);
    const bytesPath = record && typeof index === "number" ? `${record.path}/content/${index}` : undefined;
    const storedFilePart = record &&
      bytesPath && { record, bytesPath, bytes: await server.get(bytesPath, { followRedirects: true }) };
    return {
      memory,
      provider: rootMemory.provider,
      image,
      written: writeExchange,
      storedFilePart: storedFilePart || undefined,
    };
  },
});

const storedImageProbe = defineProbe({
  reads: { imageWrite: imageRecordProbe },
  async run(_, { imageWrite: { storedFilePart, ...imageFields } }) {
    const writeExchange = requireSuccess(requireSupported(imageFields.written, "image parts"), "memories.file-part");
    return storedFilePart
      ? { ...imageFields, ...storedFilePart }
      : throwBlocked("memories.file-part", writeExchange.getField("content"), "a file part");
  },
});

export const imageReadsProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, storedImage: storedImageProbe },
  async run(server, { rootMemory, storedImage: { memory, provider, record, bytes } }) {
    const supportsTextSignal = provider.signals.includes("text");
    return {
      record,
      bytes,
      recalled: supportsTextSignal
        ? await recallRecords(server, memory, RECALL_QUERIES.text, buildHasRecordsPredicate(record))
        : undefined,
      wrongMemoryRead: await server.get(rootMemory.path + encodePath`/records/${record.id}/content/1`),
    };
  },
});

export const describedImageProbe = defineProbe({
  changes: { storedImage: storedImageProbe },
  async run(server, { storedImage: { memory, provider } }) {
    if (!declaresMediaType(provider, "describes", "image/png"))
      throwNotApplicable("the memory provider's content.describes does not include image/png");
    const content = [{ type: "file", file: { id: (await uploadImage(server)).id } }];
    const record = await rememberRecord(
      server,
      memory,
      { type: "note", title: "A dot", content },
      "memories.file-part",
    );
    const isDescribed = (exchange: Exchange): boolean =>
      !exchange.ok || Boolean(exchange.getField("content.0.text").string);
    return { provider, read: await server.pollUntil(record.path, isDescribed, "derivation") };
  },
});

/** Replaces the record's image, then forgets the record, then erases it. */
export const imageLifecycleProbe = defineProbe({
  changes: { storedImage: storedImageProbe },
  async run(server, { storedImage: { memory, provider, record, image } }) {
    const secondImage = await uploadImage(server, REPLACEMENT_PNG_BYTES);
    const content = [{ type: "file", file: { id: secondImage.id }, text: "A later logo." }];
    const reviseExchange = await reviseRecord(server, record, { content });
    const bytesPath = `${record.path}/content/${reviseExchange.ok ? 0 : 1}`;
    const request = { method: "GET", path: bytesPath, followRedirects: true };
    const bytesOnceRevised = await server.pollUntil(
      request,
      (exchange) => !reviseExchange.ok || exchange.bytes.equals(REPLACEMENT_PNG_BYTES),
    );
    const forgetExchange = await server.delete(record.path);
    const bytesOnceForgotten = await server.pollUntil(request, isImageAbsent);
    const history = await fetchRecordHistory(server, provider, record);
    const eraseExchange = await eraseRecords(server, memory, record.id);
    const bytesOnceErased = eraseExchange.ok ? await server.pollUntil(request, isImageAbsent) : bytesOnceForgotten;
    return {
      files: [image, secondImage],
      revised: reviseExchange,
      bytesOnceRevised,
      forgotten: forgetExchange,
      bytesOnceForgotten,
      history,
      erased: eraseExchange,
      bytesOnceErased,
    };
  },
});

export const unsupportedMediaProbe = defineProbe({
  changes: { imageWrite: imageRecordProbe },
  async run(server, { imageWrite: { memory, provider } }) {
    if (declaresMediaType(provider, "media", "application/pdf") !== false)
      throwNotApplicable("the memory provider's content.media does not exclude application/pdf");
    const { id } = await uploadFile(
      server,
      `${server.createResourceName("tariff")}.pdf`,
      "application/pdf",
      Buffer.from("%PDF-1.4\n%%EOF\n"),
    );
    const content = [
      { type: "text", text: ATTACHMENT_NOTE_TEXT },
      { type: "file", file: { id } },
    ];
    const textRecord = await rememberRecord(server, memory, { type: "note", content: "The tariff is to come." });
    const writeExchanges = [
      await tryCreateRecord(server, memory, { type: "note", content }),
      await reviseRecord(server, textRecord, { content }),
      await server.post(`${memory.path}/observe`, { episodes: [{ content }] }),
    ];
    return { writes: writeExchanges, after: await listRecords(server, memory) };
  },
});
