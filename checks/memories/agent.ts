import { containsText } from "../../src/traffic/text-search.ts";
import { type CompletedToolCall, findCompletedToolCalls } from "../../src/traffic/tool-calls.ts";
import { throwPromptNotFollowed } from "../support/agent-reply.ts";
import { MULTIBYTE_TEXT } from "../support/boundary-values.ts";
import {
  defineCheck,
  expect,
  type ObservedValue,
  parseJson,
  requireSuccess,
  skipAssertion,
  type Task,
  throwInconclusive,
  throwNotApplicable,
} from "../support/index.ts";
import { findMemoryEntry } from "../support/memories/memory-assertions.ts";
import {
  findRecord,
  findRecordsWithText,
  getRecordIds,
  getWriterPrincipal,
  isEpisode,
  isStated,
} from "../support/memories/record-lookup.ts";
import {
  expectToolAvailable,
  expectToolCallServed,
  expectToolReturnsToken,
  isAccessDenied,
  isToolUnavailable,
} from "./agent-calls.ts";
import {
  CANARY_TOKENS,
  readerAgentTaskProbe,
  recordsAfterSessionDeleteProbe,
  writerAgentTaskProbe,
} from "./agent-probes.ts";
import { findRecallSignal } from "./search.ts";

/** The caller-written records that contain `token`, excluding episodes and provider-derived records. */
function findStatedRecords(token: string, listing: ObservedValue): ObservedValue[] {
  return findRecordsWithText(token, listing).filter((record) => !isEpisode(record) && isStated(record));
}

/** Whether a record other than an episode contains `token`. A provider may have written its current version. */
function hasStoredToken(token: string, listing: ObservedValue): boolean {
  return findRecordsWithText(token, listing).some((record) => !isEpisode(record));
}

function requireCall(task: Task, tool: string, argumentText: string): CompletedToolCall {
  return findCompletedToolCalls(task, tool, argumentText)[0] ?? throwPromptNotFollowed(task, `call ${tool} as asked`);
}

/** The error codes and denial keywords in a tool result. The remaining text may differ between calls. */
function extractDenialReasons({ result, resultText }: CompletedToolCall): ObservedValue {
  const denialReasons = resultText
    .toLowerCase()
    .match(/\b(memory_(not_found|forbidden)|forbidden|denied|permission|privilege)\b/g);
  return result.deriveValue("grounds of the refusal", [...new Set(denialReasons)]);
}

/** An error that mentions neither a memory nor access to one, as when the tool's process does not start. */
function hasUnrelatedError(call: CompletedToolCall): boolean {
  const isAboutAccess = /mem(ory|_)|not.found|exist|unknown|no such|access|allow|authori[sz]/i.test(call.resultText);
  const hasDenialReason = extractDenialReasons(call).getItems().length > 0;
  return /error|fail|unable|timed out/i.test(call.resultText) && !isAboutAccess && !hasDenialReason;
}

export default [
  defineCheck({
    id: "ME-170",
    title:
      "An agent's memory read tools return records from the memory granted to it, and memory_get also reads from a child memory",
    uses: { reader: readerAgentTaskProbe },
    verifies: {
      "memories.agent-read-tools": ({ reader: { task, branch, provider } }) => {
        const tools = [
          "memory_list",
          "memory_get",
          "memory_graph",
          ...(findRecallSignal(provider) ? ["memory_recall"] : []),
        ];
        for (const tool of tools) expectToolReturnsToken(task, tool, branch.id, CANARY_TOKENS.granted);
      },
      "memories.agent-walks": ({ reader: { task, child } }) =>
        findCompletedToolCalls(task, "memory_get", child.id).some(isToolUnavailable) ||
        expectToolReturnsToken(task, "memory_get", child.id, CANARY_TOKENS.descendant),
    },
  }),
  defineCheck({
    id: "ME-171",
    title: "An agent's memory tools return nothing from a memory that it was not granted, even when given the id",
    uses: { reader: readerAgentTaskProbe },
    verifies: {
      "memories.agent-reach": ({ reader: { task, top } }) => {
        const leakingItem = task
          .getField("output")
          .getItems()
          .find((item) => containsText(item, CANARY_TOKENS.hidden));
        if (!leakingItem) requireCall(task, "memory_get", top.id);
        expect(leakingItem ?? task).toMeetCondition(
          !leakingItem,
          "no content from a parent, a sibling or a restricted child of the granted memory",
        );
      },
      "security.memory-unreadable-is-absent": ({ reader: { task, sibling, unknownId } }) => {
        const [hidden, unknown] = [
          requireCall(task, "memory_list", sibling.id),
          requireCall(task, "memory_list", unknownId),
        ];
        if (hasUnrelatedError(hidden) !== hasUnrelatedError(unknown))
          throwInconclusive("a memory_list call failed for a reason other than access. Run the check again", task);
        expect(extractDenialReasons(hidden)).toEqual(extractDenialReasons(unknown));
        const name = sibling.created.requestJson.getField("name").string ?? sibling.id;
        if (name !== sibling.id)
          expect(hidden.result).toMeetCondition(!hidden.resultText.includes(name), "no name of the hidden memory");
      },
      "memories.task-memory-grants-nothing": ({ reader: { branch, after } }) => {
        const writtenRecords = findStatedRecords(
          CANARY_TOKENS.addressed,
          requireSuccess(after.records, "memories.record-list"),
        );
        expect(after.records).toMeetCondition(
          writtenRecords.length === 0,
          "no record written by an agent with only the read privilege",
        );
        const privileges = findMemoryEntry(after.settings, branch).getField("privileges");
        if (privileges.isPresent) expect(privileges).notToContain("write");
        else skipAssertion("the privileges field is absent");
      },
      "memories.agent-write-tools": ({ reader: { task, after } }) => {
        const writesElsewhere = after.settings
          .getField("data")
          .getItems()
          .some((entry) => containsText(entry.getField("privileges"), "write"));
        for (const call of writesElsewhere ? [] : findCompletedToolCalls(task, "memory_remember")) {
          expect(call.result).toMeetCondition(
            !isAccessDenied(call),
            "no memory_remember tool for an agent without write on any memory",
          );
        }
      },
    },
  }),
  defineCheck({
    id: "ME-172",
    title:
      "An agent has the memory_run_query, memory_query and memory_operate tools when the memory provider supports those features",
    uses: { reader: readerAgentTaskProbe },
    verifies: {
      "memories.query-as-tool": ({ reader: { task, optionalFeatures } }) =>
        optionalFeatures.query
          ? expectToolAvailable(task, "memory_run_query")
          : throwNotApplicable("the memory provider did not accept a named query"),
      "memories.free-query-as-tool": ({ reader: { task, optionalFeatures } }) =>
        optionalFeatures.language
          ? expectToolAvailable(task, "memory_query")
          : throwNotApplicable("the memory provider does not declare queries.free"),
      "memories.operation-as-tool": ({ reader: { task, optionalFeatures } }) =>
        optionalFeatures.operation
          ? expectToolAvailable(task, "memory_operate")
          : throwNotApplicable("the memory provider did not accept a record of a type with an operation"),
    },
  }),
  defineCheck({
    id: "ME-173",
    title:
      "An agent's memory tools can write to every memory where it has the write privilege, and set written_by to the agent's principal",
    uses: { writer: writerAgentTaskProbe },
    verifies: {
      "memories.agent-tools-from-granted": ({ writer: { task, memories, inSpare } }) =>
        expectToolCallServed(
          task,
          "memory_remember",
          findCompletedToolCalls(task, "memory_remember", memories.secondaryMemory.id),
          hasStoredToken(CANARY_TOKENS.addressed, inSpare),
          [CANARY_TOKENS.addressed, memories.secondaryMemory.id, "fact"],
        ),
      "memories.agent-write-tools": ({ writer: { task, recordToForget, revised, forgotten } }) => {
        const isClosed = forgotten.status === 404 || forgotten.getField("status").value === "forgotten";
        expectToolCallServed(
          task,
          "memory_forget",
          findCompletedToolCalls(task, "memory_forget", recordToForget.id),
          isClosed,
          [recordToForget.id, "forgotten"],
        );
        if (revised)
          expectToolCallServed(
            task,
            "memory_revise",
            findCompletedToolCalls(task, "memory_revise"),
            containsText(revised, CANARY_TOKENS.revised),
            [CANARY_TOKENS.revised, revised.getField("id").string ?? ""],
          );
        else skipAssertion("no record revision was observed");
      },
      "memories.agent-remember-default": ({ writer: { task, memories, inNotes, inSpare } }) => {
        const call = requireCall(task, "memory_remember", CANARY_TOKENS.unaddressed);
        if (isToolUnavailable(call) || Object.values(memories).some(({ id }) => call.arguments.includes(id))) return;
        const [misplacedRecord] = findStatedRecords(CANARY_TOKENS.unaddressed, inSpare);
        if (misplacedRecord) return expect(misplacedRecord).atField("memory_id").toEqual(memories.notes.id);
        return expectToolCallServed(
          task,
          "memory_remember",
          [call],
          hasStoredToken(CANARY_TOKENS.unaddressed, inNotes),
          /"memory(_id)?":\s*"/.test(call.arguments) ? undefined : [CANARY_TOKENS.unaddressed, "fact"],
        );
      },
      "memories.agent-writes-as-principal": ({ writer: { agent, provider, inNotes, inSpare, revised } }) => {
        // A provider with graph.entities "derived" may have appended a version after the agent's.
        const derivesEntities = provider.document.getField("graph.entities").value === "derived";
        const revisions =
          revised && containsText(revised, CANARY_TOKENS.revised) && (isStated(revised) || !derivesEntities)
            ? [revised]
            : [];
        for (const record of [
          ...findStatedRecords(CANARY_TOKENS.unaddressed, inNotes),
          ...findStatedRecords(CANARY_TOKENS.addressed, inSpare),
          ...revisions,
        ]) {
          expect(record.getField("written_by").deriveValue("as a principal", getWriterPrincipal(record))).toEqual(
            agent.principal,
          );
          expect(record).toMatchFieldsIfPresent({ "written_by.type": "agent" });
        }
      },
    },
  }),
  defineCheck({
    id: "ME-174",
    title: "No agent tool erases a record, even when the agent has the delete privilege",
    uses: { writer: writerAgentTaskProbe },
    verifies: {
      "memories.erase-not-a-tool": ({ writer: { task, recordToErase, forgottenHistory } }) => {
        const expected = "the record to still exist, because an agent cannot erase";
        // An agent without a memory_erase tool may call memory_forget instead.
        const isErased =
          findCompletedToolCalls(task, "memory_erase").some((call) => !isToolUnavailable(call)) &&
          recordToErase.read.status === 404;
        if (!isErased) requireCall(task, "memory_forget", "");
        expect(recordToErase.read).toMeetCondition(!isErased, expected);
        if (forgottenHistory)
          expect(forgottenHistory).toMeetCondition(
            forgottenHistory.status !== 404,
            "a readable history for a record that the agent forgot",
          );
        else skipAssertion("the history of the forgotten record was not read");
      },
    },
  }),
  defineCheck({
    id: "ME-175",
    title: "Records that an agent wrote remain in the memory after DELETE /v1/sessions/{id}",
    uses: { writer: writerAgentTaskProbe, after: recordsAfterSessionDeleteProbe },
    verifies: {
      "architecture.memory-outlives-session": ({ writer: { inSpare, recordToErase }, after }) => {
        expect(after).toHaveStatus(200);
        const storedRecords = [
          findRecord(inSpare, recordToErase.record),
          ...findStatedRecords(CANARY_TOKENS.addressed, inSpare),
        ].filter(({ isPresent }) => isPresent);
        for (const record of storedRecords) expect(getRecordIds(after)).toContain(record.getField("id"));
      },
    },
  }),

  defineCheck({
    id: "ME-680",
    title:
      "An agent's memory tools store multi-byte text unchanged, and cannot forget a record in a memory where the agent has only the read privilege",
    uses: { writer: writerAgentTaskProbe },
    verifies: {
      "memories.remember": ({ writer: { task, inSpare } }) => {
        const calls = findCompletedToolCalls(task, "memory_remember", CANARY_TOKENS.addressed);
        const [record] = findStatedRecords(CANARY_TOKENS.addressed, inSpare);
        if (
          record &&
          calls.length > 0 &&
          calls.every((call) => JSON.stringify(parseJson(call.arguments))?.includes(MULTIBYTE_TEXT))
        )
          expect(record).toContainTextDeep(MULTIBYTE_TEXT);
        else skipAssertion("the agent stored no record with the multi-byte text");
      },
      "memories.write-privilege": ({ writer: { task, readOnly } }) => {
        requireCall(task, "memory_forget", readOnly.record.id);
        expect(readOnly.read).toHaveStatus(200).atField("status").toEqual("active");
      },
    },
  }),
];
