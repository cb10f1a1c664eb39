/** Helpers shared by the memory defects. */

import { mutateRequest, overrideMethod, type ServerPatch, updateField } from "../../patches/index.ts";
import type { ProviderFeature } from "../../server/memories/providers.ts";

export function ignoreQueryParameter(route: string, name: string): ServerPatch {
  return mutateRequest(route, ({ call }) => call.url.searchParams.delete(name));
}

/** Applies non-conformant `defaults` to the request body. */
export function applyBodyDefaults(route: string, defaults: object): ServerPatch {
  return mutateRequest(
    route,
    updateField("", (body) => ({ ...defaults, ...body })),
  );
}

/** Serves a feature that the provider does not declare. */
export function enableUndeclaredFeature(feature: ProviderFeature): ServerPatch {
  return overrideMethod(
    "memories.providers",
    "supportsFeature",
    (original, memory, requestedFeature) => requestedFeature === feature || original(memory, requestedFeature),
  );
}
