import { isDeepStrictEqual } from "node:util";
import { type Actor, FACTS_VERSION, getPrincipal, type Memory, type RecordData, type RecordVersion } from "./model.ts";
import { timestampSchema } from "./requests.ts";
import { MemoryService } from "./service.ts";
import { formatTimestamp, tokenizeText } from "./units.ts";

/** A new fact's position in time among the facts with the same subject and predicate but another value. */
interface TimelinePosition {
  start: number;
  ended: RecordVersion[];
  conflicting: RecordVersion[];
  validTo: string | null;
}

const getEndMs = (fact: RecordData): number => (fact.validTo ? Date.parse(fact.validTo) : Number.POSITIVE_INFINITY);
const getSubjectId = (fact: RecordData): string | undefined =>
  fact.references.find(({ rel }) => rel === "subject")?.record_id;

/** Facts that change: a subject has one value of a `holds: "one"` predicate at a time. */
export class FactService extends MemoryService {
  /** `valid_from` defaults to `attributes.stated_at`. */
  resolveValidFrom(actor: Actor, type: string, recordData: RecordData): string | null {
    if (type !== "fact" || actor.caller.version < FACTS_VERSION) return recordData.validFrom;
    return recordData.validFrom ?? timestampSchema.safeParse(recordData.attributes.stated_at).data ?? null;
  }

  /** Undefined for a record to which the rule does not apply. */
  computeTimelinePosition(actor: Actor, memory: Memory, type: string, fact: RecordData): TimelinePosition | undefined {
    if (!this.supportsSingleValuedFacts(actor, memory) || !this.isSingleValued(type, fact)) return undefined;
    const start = fact.validFrom ? Date.parse(fact.validFrom) : this.memoryServices.store.createTimestamp();
    const competingFacts = this.findCompetingFacts(memory, fact);
    const differingFacts = competingFacts.filter((competingFact) => !this.hasSameValue(competingFact, fact));
    return {
      start,
      ended: differingFacts.filter(
        (competingFact) => this.getStartMs(competingFact) < start && start < getEndMs(competingFact),
      ),
      conflicting: differingFacts.filter((competingFact) => this.getStartMs(competingFact) === start),
      validTo: this.resolveValidTo(fact, start, competingFacts),
    };
  }

  supportsSingleValuedFacts(actor: Actor, memory: Memory): boolean {
    return actor.caller.version >= FACTS_VERSION && this.memoryServices.providers.getProvider(memory).holds === true;
  }

  isSingleValued(type: string, fact: RecordData): boolean {
    return type === "fact" && fact.attributes.holds === "one";
  }

  findCompetingFacts(memory: Memory, fact: RecordData): RecordVersion[] {
    return this.memoryServices.store
      .listActiveRecords(memory)
      .filter((other) => this.isSingleValued(other.type, other))
      .filter((other) => this.hasSameSubject(other, fact) && this.hasSamePredicate(other, fact));
  }

  hasSameSubject(a: RecordData, b: RecordData): boolean {
    return getSubjectId(a) !== undefined && getSubjectId(a) === getSubjectId(b);
  }

  hasSamePredicate(a: RecordData, b: RecordData): boolean {
    const normalizePredicate = ({ attributes }: RecordData): string =>
      typeof attributes.predicate === "string" ? tokenizeText(attributes.predicate).join(" ") : "";
    return normalizePredicate(a) !== "" && normalizePredicate(a) === normalizePredicate(b);
  }

  hasSameValue(a: RecordData, b: RecordData): boolean {
    return isDeepStrictEqual(a.attributes.value, b.attributes.value);
  }

  getStartMs(fact: RecordVersion): number {
    return fact.validFrom ? Date.parse(fact.validFrom) : fact.writtenAt;
  }

  /** A backdated fact ends where the next one starts. */
  resolveValidTo(fact: RecordData, start: number, competingFacts: RecordVersion[]): string | null {
    const nextStartMs = Math.min(
      ...competingFacts.map((competingFact) => this.getStartMs(competingFact)).filter((later) => later > start),
    );
    return nextStartMs < getEndMs(fact) ? formatTimestamp(nextStartMs) : fact.validTo;
  }

  closeFact(actor: Actor, memory: Memory, fact: RecordVersion, endMs: number): void {
    const { providers, store } = this.memoryServices;
    const changes = { validFrom: fact.validFrom ?? formatTimestamp(fact.writtenAt), validTo: formatTimestamp(endMs) };
    store.appendVersion(
      store.requireRecord(memory, fact.id),
      changes,
      providers.buildProviderWriter(memory, getPrincipal(actor)),
    );
  }
}
