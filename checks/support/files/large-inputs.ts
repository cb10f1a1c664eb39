/** Large input files, which the agent hashes in its sandbox so that they never pass through the model. */

import {
  BOUNDARY_BYTES,
  BOUNDARY_FILE_NAMES,
  buildBinaryContent,
  type ContentDigest,
  computeDigest,
} from "../boundary-values.ts";
import type { Exchange, Step, TargetClient, TaskFields, TaskHandle } from "../index.ts";
import { buildDataUrl, buildTextSample } from "../sample-files.ts";

export const LARGE_COPY_FILENAME = "large-copy.bin";
const MEDIA_TYPE = "application/octet-stream";

export interface LargeInput {
  name: string;
  digest: ContentDigest;
}

type LargeInputs = Partial<Record<"inline" | "uploaded", LargeInput>>;

async function tryUploadFile(
  server: TargetClient,
  byteCount: number,
): Promise<(LargeInput & { fileId: string }) | undefined> {
  const name = `${server.createResourceName("large")}.bin`;
  const bytes = buildBinaryContent(byteCount, name);
  const file = new File([bytes], name, { type: MEDIA_TYPE });
  // A server may close the connection on an oversized body.
  const upload = await server.postForm("/v1/files", { purpose: "user_data", file }).catch(() => undefined);
  const fileId = upload?.ok ? upload.getField("id").string : undefined;
  return fileId ? { name, digest: computeDigest(bytes), fileId } : undefined;
}

/**
 * Starts a task with a large inline file, a large upload and a small file with an unusual name. A server may limit
 * any of them, so after a rejection the task is sent without files, and `largeInputs` is empty.
 */
export async function startTaskWithLargeInputs(
  server: TargetClient,
  fields: TaskFields & { steps: Step[] },
  requirementId: string,
): Promise<{ handle: TaskHandle; largeInputs: LargeInputs; filesExchange?: Exchange }> {
  const startWithoutFiles = (): Promise<TaskHandle> => server.startTask(fields, { requirementId });
  if (!server.target.capabilities.has("files_input")) return { handle: await startWithoutFiles(), largeInputs: {} };
  const inlineName = "large-inline.bin";
  const inlineBytes = buildBinaryContent(BOUNDARY_BYTES.past100Kb, inlineName);
  const uploadedFile =
    (await tryUploadFile(server, BOUNDARY_BYTES.past1Mib)) ?? (await tryUploadFile(server, BOUNDARY_BYTES.past100Kb));
  const names = uploadedFile ? `${inlineName} ${uploadedFile.name}` : inlineName;
  const command = `cat ${names} > ${LARGE_COPY_FILENAME}; wc -c ${names}; sha256sum ${names} ${LARGE_COPY_FILENAME}`;
  const smallFile = buildTextSample(`${BOUNDARY_FILE_NAMES.multibyte} ${BOUNDARY_FILE_NAMES.consecutiveDots}`);
  const content = [
    { type: "input_text", text: server.buildPrompt(...fields.steps, { do: "runCommand", command }) },
    { type: "input_file", filename: smallFile.name, file_data: buildDataUrl(smallFile) },
    {
      type: "input_file",
      filename: inlineName,
      file_data: buildDataUrl({ mediaType: MEDIA_TYPE, bytes: inlineBytes }),
    },
    ...(uploadedFile ? [{ type: "input_file", file_id: uploadedFile.fileId }] : []),
  ];
  const handle = await server.tryStartTask({ ...fields, input: [{ role: "user", content }] });
  const filesExchange = handle.task.createExchange;
  if (!filesExchange.ok) return { handle: await startWithoutFiles(), largeInputs: {}, filesExchange };
  const largeInputs = {
    inline: { name: inlineName, digest: computeDigest(inlineBytes) },
    uploaded: uploadedFile,
  };
  return { handle, largeInputs, filesExchange };
}
