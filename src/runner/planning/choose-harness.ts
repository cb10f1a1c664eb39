import { encodePath } from "../../common/address.ts";
import { UserError } from "../../common/user-error.ts";
import { hasRunTag } from "../../driver/run-tag.ts";
import type { Target } from "../../driver/target.ts";
import type { Client } from "../../http/client.ts";
import { isKeyRejection } from "../../http/gateway-detection.ts";
import type { Settings } from "../options.ts";
import { createKeyRejectedError } from "./key-rejection.ts";

/** Each candidate for the default harness costs one request. */
const MAX_HARNESS_CANDIDATE_COUNT = 100;

export async function chooseHarness(settings: Settings, client: Client): Promise<Target["harness"]> {
  const [harnessListing, secondKeyListing] = await Promise.all([
    client.send({ method: "GET", path: "/v1/harnesses" }),
    settings.secondApiKey ? client.send({ method: "GET", path: "/v1/harnesses", key: "second" }) : undefined,
  ]);
  if (isKeyRejection(harnessListing)) throw createKeyRejectedError(harnessListing, "--api-key", "UHP_API_KEY");
  if (secondKeyListing && isKeyRejection(secondKeyListing))
    throw createKeyRejectedError(secondKeyListing, "--second-api-key", "UHP_SECOND_API_KEY");
  const listedHarnesses = [
    harnessListing.getField("harnesses"),
    harnessListing.getField("data"),
    harnessListing,
  ].flatMap((wrapper) => wrapper.getItems());

  const id = settings.harnessId?.trim();
  if (!id) {
    const candidates = listedHarnesses.flatMap((object) =>
      object.getField("id").string && !hasRunTag(object) ? [{ id: `${object.getField("id").value}`, object }] : [],
    );
    return findDefaultHarness(candidates, settings.model || undefined, client);
  }
  const harnessObject = listedHarnesses.find((candidate) => candidate.getField("id").value === id);
  if (harnessObject) return { id, object: harnessObject };
  const harnessRead = await client.send({ method: "GET", path: encodePath`/v1/harnesses/${id}` });
  if (harnessRead.ok) return { id, object: harnessRead };
  const knownIds = listedHarnesses.flatMap((candidate) => candidate.getField("id").string ?? []).slice(0, 5);
  throw new UserError(
    `--harness-id: the server has no harness ${id} (status ${harnessRead.status}). Listed harnesses: ${knownIds.join(", ") || "none"}.`,
  );
}

/**
 * The first harness that can run the run's tasks: on `model`, or else on its default model. Failing that, the first
 * with any available model, or the first of all.
 */
async function findDefaultHarness(
  candidates: NonNullable<Target["harness"]>[],
  model: string | undefined,
  client: Client,
): Promise<Target["harness"]> {
  if (candidates.length < 2) return candidates[0];
  let fallbackHarness: Target["harness"];
  for (const harness of candidates.slice(0, MAX_HARNESS_CANDIDATE_COUNT)) {
    const listing = await client.send({ method: "GET", path: encodePath`/v1/harnesses/${harness.id}/models` });
    // A broken listing is for the checks to report, and does not show that the harness is unusable.
    if (!Array.isArray(listing.getField("models").value)) return harness;
    const entries = listing.getField("models").getItems();
    const availableEntries = entries.filter((entry) => entry.getField("available").value !== false);
    if (availableEntries.length === 0) continue;
    const taskModel = model || harness.object.getField("defaultModel").string || listing.getField("default").string;
    const taskEntry = entries.find((entry) => entry.getField("id").value === taskModel);
    if (taskEntry ? availableEntries.includes(taskEntry) : !model) return harness;
    fallbackHarness ??= harness;
  }
  return fallbackHarness ?? candidates[0];
}
