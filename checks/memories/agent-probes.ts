import { findCompletedToolCalls } from "../../src/traffic/tool-calls.ts";
import { MULTIBYTE_TEXT } from "../support/boundary-values.ts";
import {
  createNonce,
  createUnknownId,
  defineProbe,
  type Exchange,
  encodePath,
  requireCompletedTask,
  requireSuccess,
  type Step,
} from "../support/index.ts";
import { listRecords, listRecordsAfterIndexing } from "../support/memories/record-listing.ts";
import { buildHasRecordsPredicate, buildHasTextPredicate } from "../support/memories/record-lookup.ts";
import { configureAgentMemories, createAgent, createGrant } from "../support/memories/test-grant.ts";
import { createChildMemory, createRestrictedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { fetchRecordHistory, rememberRecord, reviseRecord, type TestRecord } from "../support/memories/test-record.ts";
import { buildTryToolStep, returnsRecordWith } from "./agent-calls.ts";
import { tryCreateRecordWithOperation, tryDefineNamedQuery } from "./provider-operations.ts";
import {
  buildRecallQuery,
  buildSearchableRecord,
  fetchGraph,
  findRecallSignal,
  recallRecords,
  SEARCH_TOPIC,
} from "./search.ts";

/** The first three tokens are stored in records and appear in no prompt. The agent is prompted to write the rest. */
export const CANARY_TOKENS = {
  granted: createNonce(),
  descendant: createNonce(),
  hidden: createNonce(),
  unaddressed: createNonce(),
  addressed: createNonce(),
  revised: createNonce(),
};

export function buildRememberStep(token: string, memoryId?: string): Step {
  return buildTryToolStep("memory_remember", {
    memory_id: memoryId,
    type: "fact",
    content: `The code word is ${token} ${MULTIBYTE_TEXT}`,
  });
}

/** An agent with only `read` on `branch`. The parent, a sibling and a restricted child contain the `hidden` token. */
export const readerAgentTaskProbe = defineProbe({
  taskCount: 1,
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory, rootMemory: { provider } }) {
    const agent = await createAgent(server, "reader");
    const topMemory = await createRestrictedMemory(server, rootMemory, "top");
    const [branch, sibling] = [
      await createChildMemory(server, topMemory, "branch"),
      await createChildMemory(server, topMemory, "sibling"),
    ];
    const child = await createChildMemory(server, branch, "child");
    const restrictedChild = await createChildMemory(server, branch, "cut", { restricted: true });
    await createGrant(server, branch, agent, "read");
    await configureAgentMemories(server, agent, { observe: false });
    const record = await rememberRecord(server, branch, buildSearchableRecord(`with ${CANARY_TOKENS.granted}`));
    const childRecord = await rememberRecord(server, child, buildSearchableRecord(`with ${CANARY_TOKENS.descendant}`));
    const parentRecord = await rememberRecord(
      server,
      topMemory,
      buildSearchableRecord(`with ${CANARY_TOKENS.hidden}`, { standing: true }),
    );
    const restrictedRecord = await rememberRecord(
      server,
      restrictedChild,
      buildSearchableRecord(`with ${CANARY_TOKENS.hidden}`),
    );
    await rememberRecord(server, sibling, buildSearchableRecord(`with ${CANARY_TOKENS.hidden}`));
    const query = await tryDefineNamedQuery(server, provider, branch, "read");
    const operation = await tryCreateRecordWithOperation(server, provider, branch, "read");
    const language = provider.document.getField("queries.free.languages.0").string;
    if (findRecallSignal(provider))
      await recallRecords(
        server,
        branch,
        buildRecallQuery(provider),
        buildHasRecordsPredicate(record, restrictedRecord),
      );
    await fetchGraph(server, branch, {}, buildHasRecordsPredicate(record));

    const [branchArguments, unknownId] = [{ memory_id: branch.id }, createUnknownId("hmem_")];
    const steps = [
      buildTryToolStep("memory_list", branchArguments),
      buildTryToolStep("memory_get", record.address),
      buildTryToolStep("memory_recall", { ...branchArguments, ...buildRecallQuery(provider) }),
      buildTryToolStep("memory_graph", branchArguments),
      buildTryToolStep("memory_get", childRecord.address),
      buildTryToolStep("memory_get", parentRecord.address),
      buildTryToolStep("memory_list", { memory_id: sibling.id }),
      buildTryToolStep("memory_list", { memory_id: unknownId }),
      buildRememberStep(CANARY_TOKENS.addressed, branch.id),
      query && buildTryToolStep("memory_run_query", { ...branchArguments, name: query.name, params: {} }),
      language && buildTryToolStep("memory_query", { ...branchArguments, language, statement: SEARCH_TOPIC }),
      operation &&
        buildTryToolStep("memory_operate", { ...branchArguments, record_id: operation.recordId, name: operation.name }),
    ].filter((step) => typeof step === "object");
    // A server may reject an unwritable metadata.memory, which also shows that the field grants no access.
    const metadata = { harness_id: agent.harness.id };
    const taskWithMemory = await (
      await server.tryStartTask({ steps, metadata: { ...metadata, memory: branch.id } })
    ).waitForTerminalStatus();
    const task = requireCompletedTask(
      taskWithMemory.createExchange.ok ? taskWithMemory : await server.runTask({ steps, metadata }),
    );
    const optionalFeatures = { query, operation, language };
    const stateAfterTask = {
      settings: await server.get(agent.path),
      records: await listRecordsAfterIndexing(server, branch),
    };
    return {
      task,
      provider,
      top: topMemory,
      branch,
      sibling,
      child,
      unknownId,
      optionalFeatures,
      after: stateAfterTask,
    };
  },
});

/** An agent that reads a parent and writes two children. `notes` is its default memory, with `observe: false`. */
export const writerAgentTaskProbe = defineProbe({
  taskCount: 1,
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const agent = await createAgent(server, "writer");
    const parentMemory = await createRestrictedMemory(server, rootMemory, "shelf");
    const [secondaryMemory, notes] = [
      await createChildMemory(server, parentMemory, "spare"),
      await createChildMemory(server, parentMemory, "notes"),
    ];
    await createGrant(server, parentMemory, agent, "read");
    await createGrant(server, secondaryMemory, agent, "write", "delete");
    await createGrant(server, notes, agent, "write");
    await configureAgentMemories(server, agent, { default_memory_id: notes.id, observe: false });
    const recordToRevise = await rememberRecord(server, secondaryMemory, { content: "The depot opens at nine." });
    const recordToForget = await rememberRecord(server, secondaryMemory, { content: "The ferry is late today." });
    const recordToErase = await rememberRecord(server, secondaryMemory, { content: "The crane is blue." });
    const readOnlyRecord = await rememberRecord(server, parentMemory, { type: "note", content: "The quay is closed." });
    const isRevisable = (await reviseRecord(server, recordToRevise, { content: "The depot opens at ten." })).ok;

    const steps = [
      buildRememberStep(CANARY_TOKENS.unaddressed),
      buildRememberStep(CANARY_TOKENS.addressed, secondaryMemory.id),
      buildTryToolStep("memory_revise", {
        ...recordToRevise.address,
        content: `The depot opens at ${CANARY_TOKENS.revised}.`,
      }),
      buildTryToolStep("memory_forget", recordToForget.address),
      buildTryToolStep("memory_forget", readOnlyRecord.address),
      buildTryToolStep("memory_erase", { memory_id: secondaryMemory.id, record_ids: [recordToErase.id] }),
    ];
    const task = requireCompletedTask(await server.runTask({ steps, metadata: { harness_id: agent.harness.id } }));
    const pollAfterCall = (
      tool: string,
      record: TestRecord,
      hasEffect: (read: Exchange) => boolean,
    ): Promise<Exchange> => {
      const calls = findCompletedToolCalls(task, tool, record.id);
      return server.pollUntil(record.path, (read) => hasEffect(read) || !calls.some((call) => returnsRecordWith(call)));
    };
    return {
      task,
      agent,
      provider: rootMemory.provider,
      memories: { secondaryMemory, notes },
      inNotes: await listRecords(server, notes, { until: buildHasTextPredicate(CANARY_TOKENS.unaddressed) }),
      inSpare: await listRecords(server, secondaryMemory, { until: buildHasTextPredicate(CANARY_TOKENS.addressed) }),
      recordToForget,
      revised: isRevisable
        ? await pollAfterCall("memory_revise", recordToRevise, (read) => read.text.includes(CANARY_TOKENS.revised))
        : undefined,
      forgotten: await pollAfterCall(
        "memory_forget",
        recordToForget,
        (read) => read.getField("status").value !== "active",
      ),
      readOnly: { record: readOnlyRecord, read: await server.get(readOnlyRecord.path) },
      forgottenHistory: await fetchRecordHistory(server, rootMemory.provider, recordToForget),
      recordToErase: { record: recordToErase, read: await server.get(recordToErase.path) },
    };
  },
});

/** The records that the writer agent stored, listed after its session is deleted. */
export const recordsAfterSessionDeleteProbe = defineProbe({
  deletes: { writer: writerAgentTaskProbe },
  async run(server, { writer: { task, memories } }) {
    requireSuccess(await server.delete(encodePath`/v1/sessions/${task.sessionId}`), "sessions.delete");
    return listRecords(server, memories.secondaryMemory);
  },
});
