/** A server may reject the run's model unless it lists the model as available. An unlisted model may still run. */

import { throwInconclusive } from "../assert/skip-signals.ts";
import { encodePath } from "../common/address.ts";
import { InfrastructureError } from "../common/infrastructure-error.ts";
import type { Client } from "../http/client.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { Target } from "./target.ts";

/** Throws `no_task_ran` if the task was rejected for --model or, without that flag, the harness's default model. */
export async function requireUsableModel(createExchange: Exchange, target: Target, client: Client): Promise<void> {
  const isModelOptionRejected =
    target.model &&
    isRejectedForField(createExchange, "model") &&
    getTaskModel(createExchange, client) === target.model;
  const errorMessage = await (isModelOptionRejected
    ? describeUnavailableModel(target, client)
    : describeUnavailableDefaultModel(createExchange, target, client));
  if (errorMessage) throw new InfrastructureError("no_task_ran", errorMessage);
}

/** Skips the probe if a harness write was rejected because its `default_model` is the unavailable --model. */
export async function requireUsableDefault(writeExchange: Exchange, target: Target, client: Client): Promise<void> {
  if (
    !target.model ||
    !isRejectedForField(writeExchange, "default_model") ||
    writeExchange.requestJson.getField("default_model").value !== target.model
  )
    return;
  const errorMessage = await describeUnavailableModel(target, client);
  if (errorMessage) throwInconclusive(errorMessage, writeExchange);
}

/** Skips the probe if a harness write was rejected for the target harness's `base`, which has no available model. */
export async function requireUsableBase(writeExchange: Exchange, target: Target, client: Client): Promise<void> {
  const base = target.harness?.object.getField("base").string;
  if (
    !base ||
    writeExchange.errorCode !== "unsupported_base" ||
    writeExchange.requestJson.getField("base").value !== base
  )
    return;
  const listing = await fetchModelListing(target, client);
  if (listing?.ok && getAvailableModelIds(listing).length === 0)
    throwInconclusive(
      "The target harness's base has no available model. Select another harness with --harness-id",
      writeExchange,
    );
}

function isRejectedForField(exchange: Exchange, field: string): boolean {
  return !exchange.ok && (exchange.errorCode?.startsWith("model_") || exchange.getField("error.param").value === field);
}

/** A task without `model` on a test harness uses the `default_model` that the harness was created with. */
function getTaskModel({ requestJson }: Exchange, client: Client): unknown {
  const requestedModel = requestJson.getField("model").value;
  if (requestedModel !== undefined && requestedModel !== null) return requestedModel;
  const harnessId = requestJson.getField("metadata.harness_id").string;
  const created = client.settings.exchanges.find(
    (exchange) => harnessId && exchange.route === "POST /v1/harnesses" && exchange.getField("id").value === harnessId,
  );
  return created?.requestJson.getField("default_model").value;
}

async function describeUnavailableModel(target: Target, client: Client): Promise<string | undefined> {
  const ids = getAvailableModelIds(await fetchModelListing(target, client));
  if (ids.some((id) => id === target.model)) return undefined;
  return `The server rejects --model ${target.model}. Available models: ${ids.slice(0, 5).join(", ") || "none"}`;
}

/** Rejecting a task without `model` is valid if the server lists the default model as unavailable. */
async function describeUnavailableDefaultModel(
  createExchange: Exchange,
  target: Target,
  client: Client,
): Promise<string | undefined> {
  if (
    target.model ||
    createExchange.errorCode !== "model_unavailable" ||
    createExchange.requestJson.getField("model").isPresent
  )
    return undefined;
  const listing = await fetchModelListing(target, client);
  const model = target.harness?.object.getField("defaultModel").string || listing?.getField("default").string;
  if (!model || listing?.getField("models").findItem("id", model).getField("available").value !== false)
    return undefined;
  return `The harness lists its default model ${model} as unavailable. Select another with --harness-id or --model`;
}

async function fetchModelListing({ harness }: Target, client: Client): Promise<Exchange | undefined> {
  return harness && client.send({ method: "GET", path: encodePath`/v1/harnesses/${harness.id}/models` });
}

function getAvailableModelIds(listing: Exchange | undefined): string[] {
  const availableModels = listing?.getField("models").filterItems("available", true) ?? [];
  return availableModels.flatMap((model) => model.getField("id").string ?? []);
}
