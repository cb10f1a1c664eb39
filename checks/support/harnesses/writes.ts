import { isRejectedByPolicy } from "../errors/rejections.ts";
import {
  type Exchange,
  encodePath,
  type ObservedValue,
  type RequestOptions,
  requireSuccess,
  type TargetClient,
  throwBlocked,
  throwInconclusive,
} from "../index.ts";
import { type HarnessFields, parseCreatedHarness, type TestHarness, tryCreateHarness } from "./test-harness.ts";

/** A write request, and a GET of the resource after it. */
export interface HarnessWrite {
  exchange: Exchange;
  read: Exchange;
}

export interface HarnessUpdate extends HarnessWrite {
  before: Exchange;
}

/** Whether `write` returned a proper prefix of the name that it sent. The text sets no maximum length. */
export function isNameTruncated(write: Exchange): boolean {
  const [sentName = "", name] = [write.requestJson.getField("name").string, write.getField("name").string];
  return !!name && name !== sentName && sentName.startsWith(name);
}

/** The name that `write` sent, or the truncated name that it returned. */
export function getWrittenName(write: Exchange): ObservedValue {
  return (isNameTruncated(write) ? write : write.requestJson).getField("name");
}

/** Polls a harness until it has the name of `write`. */
export function pollHarnessAfterWrite(server: TargetClient, harness: TestHarness, write: Exchange): Promise<Exchange> {
  const name = getWrittenName(write).value;
  return server.pollUntil(harness.path, (read) => read.ok && (!write.ok || read.getField("name").value === name));
}

export async function updateHarness(
  server: TargetClient,
  harness: TestHarness,
  body: unknown,
  options?: RequestOptions,
): Promise<HarnessUpdate> {
  const readBeforeWrite = await readTestHarness(server, harness);
  const exchange = await server.put(harness.path, body, options);
  return { before: readBeforeWrite, exchange, read: await pollHarnessAfterWrite(server, harness, exchange) };
}

export async function readTestHarness(server: TargetClient, harness: TestHarness): Promise<Exchange> {
  const harnessRead = requireSuccess(await server.pollUntilFound(harness.path), "harnesses.get");
  return harnessRead.getField("base").isPresent
    ? harnessRead
    : throwBlocked("harnesses.get", harnessRead, "the harness object");
}

/** Deletes `resourcePath` and, if that succeeded, polls it until GET fails. */
export async function deleteResource(server: TargetClient, resourcePath: string): Promise<HarnessWrite> {
  const exchange = await server.delete(resourcePath);
  return { exchange, read: await server.pollUntil(resourcePath, (read) => !exchange.ok || !read.ok) };
}

/** Polls GET /v1/harnesses until the harness is present or absent, according to `state`. */
export function pollHarnessList(
  server: TargetClient,
  { id }: TestHarness,
  state: "listed" | "unlisted",
): Promise<Exchange> {
  return server.pollUntil(
    "/v1/harnesses",
    (list) => list.getField("harnesses").findItem("id", id).isPresent === (state === "listed"),
  );
}

/** Creates a harness with settings that a server may reject by policy, such as a URL or a tool name. */
export async function createHarnessIfAllowed(
  server: TargetClient,
  label: string,
  fields: HarnessFields,
  requirementId: string,
): Promise<TestHarness> {
  const exchange = await tryCreateHarness(server, label, fields);
  if (isRejectedByPolicy(exchange)) {
    throwInconclusive(
      `the server rejected ${Object.keys(fields).join(" or ")}. Use a server whose policy allows them`,
      exchange,
    );
  }
  return parseCreatedHarness(server, exchange, requirementId);
}

/** Finds an available model other than the default of the run's harness, so that a fallback is detectable. */
export async function findNonDefaultModel(server: TargetClient): Promise<string | undefined> {
  const { harness } = server.target;
  if (!harness) return undefined;
  const modelList = await server.get(encodePath`/v1/harnesses/${harness.id}/models`);
  const defaultModelIds = [modelList.getField("default").string, harness.object.getField("defaultModel").string];
  const availableModels = modelList.getField("models").filterItems("available", true);
  return availableModels.map((model) => model.getField("id").string).find((id) => !defaultModelIds.includes(id));
}
