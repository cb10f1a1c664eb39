import { z } from "zod";
import { createMemoryError, createMemoryItemNotFoundError } from "./errors.ts";
import type { Actor, Memory, NamedQuery, RecordVersion } from "./model.ts";
import { QUERY_LANGUAGE } from "./providers.ts";
import type { RecallResult } from "./recall.ts";
import { parseMemoryRequest, type Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";

const MAX_RESULT_COUNT = 100;

/**
 * Named and free queries. A statement lists the words that a record must contain; `$name` is a parameter placeholder.
 * A write statement is stored as a note.
 */
export class QueryService extends MemoryService {
  listQueries(memory: Memory): NamedQuery[] {
    return [...memory.queries.values()];
  }

  defineQuery(memory: Memory, name: string, request: Requests["defineQuery"]): NamedQuery {
    const query = { ...request, name, language: request.language ?? QUERY_LANGUAGE };
    this.compileParamsSchema(query);
    memory.queries.set(name, query);
    return query;
  }

  compileParamsSchema(query: NamedQuery): z.ZodType {
    try {
      return z.fromJSONSchema({ type: "object", ...query.params });
    } catch (error) {
      throw createMemoryError("memory_invalid", `params is not a usable JSON Schema: ${String(error)}`);
    }
  }

  runNamedQuery(actor: Actor, memory: Memory, name: string, { params }: Requests["runQuery"]): RecallResult {
    const query = memory.queries.get(name);
    if (!query) throw createMemoryItemNotFoundError("query");
    this.authorizeQuery(actor, memory, query);
    this.validateParams(query, params);
    this.validateLanguage(query.language);
    return this.buildResult(actor, memory, this.selectRecords(actor, memory, this.bindParams(query.body, params)));
  }

  authorizeQuery(actor: Actor, memory: Memory, query: NamedQuery): void {
    this.memoryServices.access.requirePrivilege(actor, memory, query.requires);
  }

  validateParams(query: NamedQuery, params: Record<string, unknown>): void {
    parseMemoryRequest(this.compileParamsSchema(query), params);
  }

  validateLanguage(language: string): void {
    if (language === QUERY_LANGUAGE) return;
    throw createMemoryError("memory_unsupported", `The only query language here is ${QUERY_LANGUAGE}.`);
  }

  runFreeQuery(actor: Actor, memory: Memory, request: Requests["freeQuery"]): RecallResult {
    const { access, records, store } = this.memoryServices;
    if (request.write) access.authorizeOperation(actor, memory.id, "freeWrite");
    this.validateLanguage(request.language ?? QUERY_LANGUAGE);
    const searchText = this.bindParams(request.statement, request.params);
    if (!request.write) return this.buildResult(actor, memory, this.selectRecords(actor, memory, searchText));
    const { id } = records.rememberRecord(actor, memory, { type: "note", content: searchText });
    return this.buildResult(actor, memory, store.getLatestVersions(memory, [id]));
  }

  bindParams(statement: string, params: Record<string, unknown>): string {
    const values = new Map(Object.entries(params));
    return statement.replace(/\$(\w+)/g, (_, name: string) => {
      const value = values.get(name) ?? "";
      return typeof value === "string" ? value : JSON.stringify(value);
    });
  }

  /** The server sets the scope, so a statement cannot widen it. */
  getSearchScope(actor: Actor, memory: Memory): Memory[] {
    return this.memoryServices.access.filterReadable(actor, [memory]);
  }

  selectRecords(actor: Actor, memory: Memory, searchText: string): RecordVersion[] {
    const { signals, store } = this.memoryServices;
    return this.getSearchScope(actor, memory)
      .flatMap((scopedMemory) => store.listActiveRecords(scopedMemory))
      .filter((record) => signals.containsAllTerms(record, searchText));
  }

  buildResult(actor: Actor, memory: Memory, matches: RecordVersion[]): RecallResult {
    const hits = matches.slice(0, MAX_RESULT_COUNT).map((record) => ({ record, score: null, why: [] }));
    const degradations = matches.length > hits.length ? [`results:capped_at_${MAX_RESULT_COUNT}`] : [];
    return this.memoryServices.recall.buildResult(actor, memory, hits, degradations);
  }
}
