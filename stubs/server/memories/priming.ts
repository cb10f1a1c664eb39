import { estimateTokenCount } from "../tokens.ts";
import { type Actor, FACTS_VERSION, type Memory, type RecordVersion } from "./model.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";

const SESSION_BUDGET_TOKENS = 4000;

interface PrimeResult {
  records: RecordVersion[];
  tokens: number;
  truncated: boolean;
}

export interface SessionPriming {
  instructions: string;
  /** The number of tokens included from each memory, by memory id. */
  tokens: Record<string, number>;
}

/** The memory content that is added to an agent's instructions without a tool call. */
export class PrimingService extends MemoryService {
  primeMemory(actor: Actor, memory: Memory, { budget, depth }: Requests["prime"]): PrimeResult {
    const standingRecords = this.sortNewestFirst(
      this.getSearchScope(actor, memory, depth).flatMap((item) => this.listStandingRecords(item)),
    );
    const primeResult: PrimeResult = { records: [], tokens: 0, truncated: false };
    for (const record of standingRecords) {
      const tokens = primeResult.tokens + estimateTokenCount(this.memoryServices.content.getText(record));
      if (!this.isWithinBudget(tokens, budget, primeResult.records.length)) return { ...primeResult, truncated: true };
      primeResult.records.push(record);
      primeResult.tokens = tokens;
    }
    return primeResult;
  }

  getSearchScope(actor: Actor, memory: Memory, depth: number): Memory[] {
    return this.memoryServices.access.getSearchScope(actor, memory, depth);
  }

  listStandingRecords(memory: Memory): RecordVersion[] {
    const { providers, store } = this.memoryServices;
    return providers.getProvider(memory).prime
      ? store.listActiveRecords(memory).filter((record) => this.isStanding(record))
      : [];
  }

  isStanding(record: RecordVersion): boolean {
    return record.attributes.standing === true;
  }

  sortNewestFirst(records: RecordVersion[]): RecordVersion[] {
    return records.toSorted((a, b) => b.writtenAt - a.writtenAt);
  }

  /** The first record always fits. */
  isWithinBudget(tokens: number, budget: number, includedCount: number): boolean {
    return includedCount === 0 || tokens <= budget;
  }

  /** What goes into the instructions of a new session. */
  buildSessionPriming(agent: Actor): SessionPriming {
    const memories = this.memoryServices.listings.listGrantedMemories(agent);
    const tokenBudget = Math.floor(SESSION_BUDGET_TOKENS / memories.length);
    const sections = memories.map((memory) => ({
      id: memory.id,
      text: this.formatSection(agent, memory, tokenBudget),
    }));
    return {
      instructions: sections.map(({ text }) => this.memoryServices.tools.wrapUntrustedText(text)).join("\n"),
      tokens: Object.fromEntries(sections.map(({ id, text }) => [id, estimateTokenCount(text)])),
    };
  }

  formatSection(agent: Actor, memory: Memory, budget: number): string {
    return [...this.formatHeaderLines(agent, memory), ...this.formatStandingLines(agent, memory, budget)].join("\n");
  }

  formatHeaderLines(agent: Actor, memory: Memory): string[] {
    const formatLabel = ({ id, name, description }: Memory): string => `${name} (${id}): ${description}`;
    return [
      `Memory ${formatLabel(memory)}`,
      ...this.memoryServices.listings.listVisibleChildren(agent, memory).map((item) => `Child ${formatLabel(item)}`),
    ];
  }

  formatStandingLines(agent: Actor, memory: Memory, budget: number): string[] {
    if (agent.caller.version < FACTS_VERSION) return [];
    return this.primeMemory(agent, memory, { budget, depth: 0 }).records.map(
      (record) =>
        `Standing, written by ${record.writtenBy.kind}:${record.writtenBy.id}: ${this.memoryServices.content.getText(record)}`,
    );
  }
}
