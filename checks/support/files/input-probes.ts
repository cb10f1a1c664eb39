import { encodeMultipart } from "../../../src/http/request.ts";
import { SegmentedBody } from "../../../src/traffic/segmented-body.ts";
import { MIB } from "../boundary-values.ts";
import {
  createNonce,
  defineProbe,
  type Exchange,
  type Feature,
  isLoopback,
  markOptional,
  runCombinedTask,
  type Step,
  type TargetClient,
} from "../index.ts";
import {
  buildDataUrl,
  buildImageSample,
  buildReadFileStep,
  buildTextSample,
  buildWriteFileStep,
  type SampleFile,
} from "../sample-files.ts";
import { collectSessionArtifacts } from "./session-artifacts.ts";

export const NOTE_FILENAME = "uhp-conformance.txt";
/** Copies of the note. With this many, a server that serves an arbitrary version is likely to serve a stale one. */
export const COPY_FILENAMES = Array.from({ length: 7 }, (_, index) => `d${index}.txt`);
export const COPY_NOTE_STEP: Step = {
  do: "runCommand",
  command: COPY_FILENAMES.map((name, index) => `cat ${index ? COPY_FILENAMES[0] : NOTE_FILENAME} > ${name}`).join("; "),
};

export interface Upload {
  size: number;
  exchange: Exchange;
}

/** A text that begins with `startToken` and ends with `token`, so that truncation is detectable. */
export interface DelimitedSample extends SampleFile {
  startToken: string;
}

function buildDelimitedSample(name: string): DelimitedSample {
  const startToken = createNonce();
  return { ...buildTextSample(name, "text/plain", (token) => `${startToken} déjà vu 雪 ${token}\n`), startToken };
}

async function uploadSample(
  server: TargetClient,
  sample: SampleFile,
  purpose?: string,
): Promise<Upload & { sample: SampleFile }> {
  const file = new File([sample.bytes], sample.name, { type: sample.mediaType });
  return {
    sample,
    size: file.size,
    exchange: await server.postForm("/v1/files", { ...(purpose && { purpose }), file }),
  };
}

function getUploadedFileId(uploaded: Upload | undefined): string | undefined {
  return uploaded?.exchange.getField("id").string ?? uploaded?.exchange.getField("file_id").string;
}

function buildInlineFilePart(sample: SampleFile): object {
  return { type: "input_file", filename: sample.name, file_data: buildDataUrl(sample) };
}

export const textUploadProbe = defineProbe({
  async run(server) {
    const sample = buildDelimitedSample(`${server.createResourceName("uploaded")}.txt`);
    return { ...(await uploadSample(server, sample, "user_data")), sample };
  },
});

export const imageUploadProbe = defineProbe({
  run: (server) => uploadSample(server, buildImageSample(`${server.createResourceName("uploaded")}.png`), "user_data"),
});

export const uploadWithoutPurposeProbe = defineProbe({
  run: (server) => uploadSample(server, buildTextSample(`${server.createResourceName("uploaded")}.txt`)),
});

export const nonAsciiNameUploadProbe = defineProbe({
  run: (server) =>
    uploadSample(
      server,
      buildTextSample(`${server.createResourceName("uploaded")} é 雪 😀 a+b;c %41..txt`),
      "user_data",
    ),
});

/** Uploads a text file whose content is `segments`. */
async function uploadSegments(server: TargetClient, segments: Uint8Array[]): Promise<Exchange> {
  const form = new FormData();
  form.set("purpose", "user_data");
  form.set("file", new File([], `${server.createResourceName("large")}.txt`, { type: "text/plain" }));
  const { body, headers } = await server.clock.awaitRealIo(encodeMultipart(form));
  // The content of the last part precedes the closing boundary.
  const contentOffset = body.lastIndexOf("\r\n--");
  const formSegments = [body.subarray(0, contentOffset), ...segments, body.subarray(contentOffset)];
  return server.send({ method: "POST", path: "/v1/files", headers, body: new SegmentedBody(formSegments) });
}

/**
 * No field reports the size limit, and no endpoint deletes an upload. A remote server therefore gets just over 1 MiB,
 * a common proxy limit. Only a loopback server also gets more than the usual 25 MiB limit.
 */
export const largeUploadsProbe = defineProbe({
  async run(server) {
    const uploads: Upload[] = [];
    const mebibyte = Buffer.alloc(MIB, "large\n");
    const largerPayloads = isLoopback(server.target.baseUrl) ? [Array(26).fill(mebibyte)] : [];
    for (const segments of [[mebibyte, Buffer.from("\n")], ...largerPayloads]) {
      const size = new SegmentedBody(segments).length;
      // A server may close the connection on an oversized body, and its HTTP response is then lost.
      const exchange = await uploadSegments(server, segments).catch(() => undefined);
      if (exchange) uploads.push({ size, exchange });
      // A 5xx status gives no information about the size limit.
      if (exchange && exchange.status >= 500) continue;
      if (!exchange?.ok || (exchange.getField("bytes").number ?? size) !== size) break;
    }
    return uploads;
  },
});

/** One task reads a text sent inline and a text sent by id, and writes three files. */
export const filesTaskProbe = defineProbe({
  taskCount: 1,
  reads: { uploaded: markOptional(textUploadProbe) },
  async run(server, { uploaded }) {
    const inlineSample = buildDelimitedSample("inline.txt");
    const noteSample = buildTextSample(NOTE_FILENAME);
    const outputSamples = [
      noteSample,
      buildImageSample("pixel.png"),
      buildTextSample("résumé 雪.html", "text/html", (token) => `<p>${token}</p>`),
    ];
    const fileId = getUploadedFileId(uploaded);
    const tasks = await runCombinedTask(server, {
      inline: { parts: [buildInlineFilePart(inlineSample)], steps: [buildReadFileStep(inlineSample)] },
      byId:
        uploaded && fileId
          ? { parts: [{ type: "input_file", file_id: fileId }], steps: [buildReadFileStep(uploaded.sample)] }
          : {},
      writing: { steps: [...outputSamples.map(buildWriteFileStep), buildReadFileStep(noteSample), COPY_NOTE_STEP] },
    });
    return { tasks, inline: inlineSample, uploaded: fileId ? uploaded?.sample : undefined, outputs: outputSamples };
  },
});

/** Images sent as input_image and as input_file. A separate task, because a model without vision may fail. */
export const imagesTaskProbe = defineProbe({
  taskCount: 1,
  reads: { uploaded: imageUploadProbe },
  async run(server, { uploaded }) {
    const fileId = getUploadedFileId(uploaded);
    const inline = buildImageSample("inline.png");
    const [inlineCopy, uploadCopy] = [buildImageSample("copy-1.bin"), buildImageSample("copy-2.bin")];
    const buildFileIdParts = (type: string): object[] => (fileId ? [{ type, file_id: fileId }] : []);
    const command = `cat ${inline.name} > ${inlineCopy.name}; cat ${uploaded.sample.name} > ${uploadCopy.name}`;
    const features = {
      inlineImage: { parts: [{ type: "input_image", image_url: buildDataUrl(inline) }] },
      imageById: { parts: buildFileIdParts("input_image") },
      copying: {
        parts: [buildInlineFilePart(inline), ...buildFileIdParts("input_file")],
        steps: [{ do: "runCommand", command }],
      },
    } satisfies Record<string, Feature>;
    const tasks = await runCombinedTask(server, features);
    const copiedArtifacts = tasks.copying.createExchange.ok
      ? await collectSessionArtifacts(server, tasks.copying, [inlineCopy, uploadCopy])
      : undefined;
    const findCopyDownload = (copy: SampleFile): Exchange | undefined =>
      copiedArtifacts?.artifacts.find(({ sample }) => sample === copy)?.download;
    return {
      tasks,
      command,
      bytes: inline.bytes,
      inlineCopy: findCopyDownload(inlineCopy),
      uploadCopy: findCopyDownload(uploadCopy),
    };
  },
});
