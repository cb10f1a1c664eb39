import type { Provider } from "../server/memories/providers.ts";
import { patchServices } from "./middleware.ts";
import type { ServerPatch } from "./patch-set.ts";

/** Overrides the capability document of the first memory provider, and therefore its behaviour. */
export function overrideProvider(capabilities: Partial<Provider>): ServerPatch {
  return patchServices(({ memories }) => Object.assign(memories.providers.requireProvider(undefined), capabilities));
}

export const minimalProviderOnlyPatch = patchServices(({ memories }) => memories.providers.connected.shift());

export const backgroundDerivationPatch = overrideProvider({
  derivation: "background",
  observe: { keeps_episodes: true, answers: "job" },
});

export const freeQueryWritesPatch = patchServices(({ memories: { providers } }) => {
  for (const { queries } of providers.connected) if (queries.free) queries.free.write = true;
});
