import {
  findCallsContaining,
  findResultsContaining,
  getCallArguments,
  hasOutputText,
} from "../../src/traffic/tool-calls.ts";
import {
  type DelimitedSample,
  filesTaskProbe,
  imagesTaskProbe,
  imageUploadProbe,
  largeUploadsProbe,
  nonAsciiNameUploadProbe,
  textUploadProbe,
  type Upload,
  uploadWithoutPurposeProbe,
} from "../support/files/input-probes.ts";
import { hasCallReachedFile } from "../support/files/write-evidence.ts";
import {
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  requireCompletedTask,
  requireId,
  requireSuccess,
  skipAssertion,
  type Task,
  type TaskFields,
  throwInconclusive,
} from "../support/index.ts";

function expectValidResponse(task: Task): void {
  expect(task.createExchange).toHaveStatus(200).toMatchSchema("Response");
}

function requireUploaded({ exchange }: Upload): void {
  requireId(requireSuccess(exchange, "files.upload"), "files.upload-object", "file_id");
}

function expectUploadNotTruncated({ size, exchange }: Upload): void {
  if (exchange.ok) expect(exchange).toMatchFieldsIfPresent({ bytes: size });
  else skipAssertion("the upload did not return 2xx");
}

const PARTIAL_READ_PATTERN = /\b(head|cut|dd|awk|sed|grep|limit)\b/;

/**
 * An agent need not quote a file, and the file's location is unspecified. The check therefore fails only if a tool
 * returned the file truncated, or found nothing with the same command that found the file sent in the other form.
 */
function expectAgentReceivedFile(task: Task, file: DelimitedSample, otherFile: DelimitedSample | undefined): void {
  const getReadCommands = ({ name }: DelimitedSample): string[] =>
    findCallsContaining(task, name).map((call) => getCallArguments(call).replaceAll(name, ""));
  const readCommands = getReadCommands(file);
  const wasTruncated =
    findResultsContaining(task, file.startToken).length > 0 &&
    !readCommands.some((readCommand) => PARTIAL_READ_PATTERN.test(readCommand));
  const wasNotFound =
    otherFile &&
    findResultsContaining(task, otherFile.token).length > 0 &&
    getReadCommands(otherFile).every((readCommand) => readCommands.includes(readCommand)) &&
    findCallsContaining(task, file.name).some((call) => hasCallReachedFile(task, call));
  const wasQuoted = hasOutputText(task, file.token);
  if (!wasQuoted && !(requireCompletedTask(task) && (wasTruncated || wasNotFound))) {
    throwInconclusive(
      `the agent did not quote ${file.name}. Use a harness and a model that read files when asked`,
      task,
    );
  }
  const actual = wasTruncated ? "only its beginning" : "none of it, although it read the other file";
  expect(task.getField("output")).toMeetCondition(wasQuoted, `the agent to get all of ${file.name}`, actual);
}

/** A copy is evaluated only if the exact command was run and found its source file. */
function expectCopyMatches(task: Task, command: string, copy: Exchange | undefined, bytes: Buffer): void {
  if (copy?.ok && copy.bytes.length > 0 && !copy.isPresent && findCallsContaining(task, command).length > 0)
    expect(copy).toHaveBodyBytes(bytes);
  else skipAssertion("the agent produced no downloadable copy of the input file");
}

function filterRejectedUploads(uploads: Upload[]): Upload[] {
  return uploads.filter(({ exchange }) => !exchange.ok);
}

/** A tool call may time out on a busy machine, so a task whose read of a file did not return it is repeated once. */
const repeatedReadsProbe = defineProbe({
  reads: { files: filesTaskProbe },
  async run(server, { files: { tasks, inline, uploaded } }) {
    const retries = new Map<Exchange, Promise<Task>>();
    const repeatIfUnread = async (task: Task, file: DelimitedSample | undefined): Promise<Task> => {
      const wasAttempted = file && task.status === "completed" && findCallsContaining(task, file.name).length > 0;
      if (!wasAttempted || hasOutputText(task, file.token)) return task;
      const input = task.createExchange.requestJson.getField("input").value as TaskFields["input"];
      return retries.getOrInsertComputed(task.createExchange, () => server.runTask({ input }));
    };
    return { inline: await repeatIfUnread(tasks.inline, inline), byId: await repeatIfUnread(tasks.byId, uploaded) };
  },
});

export default [
  defineCheck({
    id: "X-05",
    title: "POST /v1/responses accepts an input_file with inline file_data",
    uses: { files: filesTaskProbe },
    verifies: { "files.inline-accepted": ({ files }) => expectValidResponse(files.tasks.inline) },
  }),
  defineCheck({
    id: "X-09",
    title: "POST /v1/files returns a file object whose id a task accepts as file_id",
    uses: { upload: textUploadProbe, files: filesTaskProbe },
    verifies: {
      "files.upload": ({ upload }) => expect(upload.exchange).toHaveStatus(200),
      "files.upload-object": ({ upload }) =>
        expect(requireSuccess(upload.exchange, "files.upload")).toMatchSchema("File"),
      "files.upload-not-truncated": ({ upload }) => expectUploadNotTruncated(upload),
      "files.file-id-accepted"({ upload, files }) {
        requireUploaded(upload);
        expectValidResponse(files.tasks.byId);
      },
    },
  }),
  defineCheck({
    id: "X-110",
    title: 'POST /v1/files without the `purpose` field returns `object: "file"` and an id that starts with file_',
    uses: { text: textUploadProbe, withoutPurpose: uploadWithoutPurposeProbe },
    verifies: {
      "files.upload-purpose-optional"({ text, withoutPurpose }) {
        requireSuccess(text.exchange, "files.upload");
        expect(withoutPurpose.exchange).toHaveSuccessStatus();
      },
      "architecture.file-object-field": ({ text }) =>
        expect(requireSuccess(text.exchange, "files.upload")).atField("object").toEqual("file"),
      "architecture.file-id-prefix": ({ text }) =>
        expect(requireSuccess(text.exchange, "files.upload")).atField("id").toStartWith("file_"),
    },
  }),
  defineCheck({
    id: "X-111",
    title: "A large upload to POST /v1/files is stored completely or returns 413 file_too_large",
    uses: { small: textUploadProbe, large: largeUploadsProbe },
    verifies: {
      "files.upload-not-truncated"({ small, large }) {
        requireUploaded(small);
        large.forEach(expectUploadNotTruncated);
      },
      "files.upload-too-large"({ small, large }) {
        requireSuccess(small.exchange, "files.upload");
        for (const { exchange } of filterRejectedUploads(large)) expect(exchange).toHaveError(413, "file_too_large");
      },
      "files.upload-too-large-detail"({ large }) {
        for (const { exchange, size } of large.filter(({ exchange }) => exchange.errorCode === "file_too_large")) {
          // A limit on the whole request also counts the multipart framing.
          expect(exchange)
            .atField("error.detail.max_bytes")
            .toBeBetween(1, exchange.request.body?.length ?? size);
        }
      },
    },
  }),
  defineCheck({
    id: "X-112",
    title: "Files sent inline or by file_id reach the agent without truncation",
    uses: { files: filesTaskProbe, reads: repeatedReadsProbe },
    verifies: {
      "files.inline-reaches-agent"({ files: { tasks, inline, uploaded }, reads }) {
        requireSuccess(tasks.inline.createExchange, "files.inline-accepted");
        expectAgentReceivedFile(reads.inline, inline, uploaded);
      },
      "files.file-id-reaches-agent"({ files: { tasks, inline, uploaded }, reads }) {
        requireSuccess(tasks.byId.createExchange, "files.file-id-accepted");
        if (uploaded) expectAgentReceivedFile(reads.byId, uploaded, inline);
        else skipAssertion("no file was uploaded");
      },
    },
  }),
  defineCheck({
    id: "X-113",
    title:
      "POST /v1/responses accepts an input_image sent inline or by file_id, and binary files reach the agent unchanged",
    uses: { upload: imageUploadProbe, images: imagesTaskProbe },
    verifies: {
      "tasks.input-image-inline": ({ images }) => expect(images.tasks.inlineImage.createExchange).toHaveSuccessStatus(),
      "tasks.input-image-by-id"({ upload, images }) {
        requireUploaded(upload);
        expect(images.tasks.imageById.createExchange).toHaveSuccessStatus();
      },
      "files.inline-reaches-agent": ({ images: { tasks, command, inlineCopy, bytes } }) =>
        expectCopyMatches(tasks.copying, command, inlineCopy, bytes),
      "files.file-id-reaches-agent": ({ images: { tasks, command, uploadCopy, bytes } }) =>
        expectCopyMatches(tasks.copying, command, uploadCopy, bytes),
    },
  }),
  defineCheck({
    id: "X-114",
    title: "POST /v1/files accepts binary content and a non-ASCII filename",
    uses: { text: textUploadProbe, picture: imageUploadProbe, accented: nonAsciiNameUploadProbe },
    verifies: {
      "files.upload"({ text, picture, accented }) {
        if (!text.exchange.ok)
          throwInconclusive(
            "POST /v1/files also rejects a plain text file. Make plain text uploads succeed first",
            text.exchange,
          );
        requireUploaded(text);
        for (const { exchange } of [picture, accented]) expect(exchange).toHaveSuccessStatus();
      },
      "files.upload-not-truncated": ({ picture, accented }) => [picture, accented].forEach(expectUploadNotTruncated),
      "files.upload-filename-kept"({ accented: { exchange, sample } }) {
        const filename = exchange.getField("filename");
        if (filename.string) expect(filename).toMeetCondition(filename.string.normalize() === sample.name, sample.name);
        else skipAssertion("the upload has no filename");
      },
    },
  }),
];
