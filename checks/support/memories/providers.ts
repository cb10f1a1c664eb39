import { defineGetProbe, type ObservedValue, type Target, throwNotApplicable } from "../index.ts";

export const RECALL_SIGNALS = ["query", "text", "filters"] as const;
export type Signal = (typeof RECALL_SIGNALS)[number];

export const providerListProbe = defineGetProbe("/v1/memories/providers");

/** A parsed capability document. An omitted field means that the feature is not declared. */
export interface Provider {
  id: string;
  document: ObservedValue;
  signals: Signal[];
  keepsEpisodes: boolean;
  keepsVersions: boolean;
  keepsEntities: boolean;
  supportsPrime: boolean;
  supportsHolds: boolean;
}

export function parseProviders(listing: ObservedValue): Provider[] {
  return listing.getField("data").getItems().map(parseProvider);
}

function parseProvider(document: ObservedValue): Provider {
  const declaresValue = (field: string, ...values: unknown[]): boolean =>
    values.includes(document.getField(field).value);
  const signals = document.getField("recall.signals").getItems();
  return {
    id: document.getField("id").string ?? "",
    document,
    signals: RECALL_SIGNALS.filter((signal) => signals.some((declaredSignal) => declaredSignal.value === signal)),
    keepsEpisodes: declaresValue("observe.keeps_episodes", true),
    keepsVersions: declaresValue("history.content", "versions"),
    keepsEntities: declaresValue("graph.entities", "derived", "stated"),
    supportsPrime: declaresValue("prime", true),
    supportsHolds: declaresValue("holds", true),
  };
}

/** Whether `content[list]` matches `mediaType`. Undefined if the document has no such list. */
export function declaresMediaType(
  { document }: Provider,
  list: "media" | "describes",
  mediaType: string,
): boolean | undefined {
  const patterns = document.getField(["content", list]).value;
  const matchingPatterns = [mediaType, mediaType.replace(/\/.*/, "/*"), "*/*", "*"];
  return Array.isArray(patterns) ? matchingPatterns.some((pattern) => patterns.includes(pattern)) : undefined;
}

/** Whether the protocol version under test defines GET /prime and the `holds` attribute. */
export function hasPrimeAndHolds({ version }: Target): boolean {
  return version >= "2026-10-19";
}

export function requirePrimeSupport({ supportsPrime }: Provider): void {
  if (!supportsPrime)
    throwNotApplicable("the memory provider does not declare support for GET /v1/memories/{id}/prime");
}

export function requireEpisodeStorage({ keepsEpisodes }: Provider): void {
  if (!keepsEpisodes) throwNotApplicable("the memory provider does not declare observe.keeps_episodes");
}

export function requireVersionHistory({ keepsVersions }: Provider): void {
  if (!keepsVersions) throwNotApplicable("the memory provider's history.content field is not 'versions'");
}

export function isPrimeAvailable(provider: Provider, target: Target): boolean {
  return provider.supportsPrime && hasPrimeAndHolds(target);
}
