import { skipWithoutCapability } from "../../src/definition/gates.ts";
import { imageUploadProbe } from "../support/files/input-probes.ts";
import {
  type ApiRequest,
  defineProbe,
  type Exchange,
  encodePath,
  type Probe,
  type TargetClient,
  throwNotApplicable,
  WITH_SECOND_API_KEY,
} from "../support/index.ts";
import { PRIVILEGES, type Privilege } from "../support/memories/memory-assertions.ts";
import { hasPrimeAndHolds } from "../support/memories/providers.ts";
import { requireSupported } from "../support/memories/record-assertions.ts";
import { secondMemberProbe } from "../support/memories/second-member-probes.ts";
import { createGrant, type TestGrant } from "../support/memories/test-grant.ts";
import { createRestrictedMemory, rootMemoryProbe, type TestMemory } from "../support/memories/test-memory.ts";
import {
  parseCreatedRecord,
  rememberRecord,
  type TestRecord,
  tryCreateRecord,
} from "../support/memories/test-record.ts";
import { type MemoryState, readMemoryState, UNAUTHORIZED_WRITE_TEXT } from "./memory-state.ts";
import { tryCreateRecordWithOperation, tryDefineNamedQuery } from "./provider-operations.ts";
import { RECALL_QUERIES, SEARCH_TOPIC } from "./search.ts";

interface OperationContext {
  server: TargetClient;
  memory: TestMemory;
  record: TestRecord;
  heldGrant: TestGrant;
  secondMember: { principal: string; ownedMemory: TestMemory };
}

/** `rejectionOnly` marks a request that, if it succeeded, would affect later requests or cause provider work. */
type Operation = ApiRequest & { rejectionOnly?: true };

export interface PrivilegeTestResult {
  /** The requests sent with every privilege except the required one. */
  rejected: Exchange[];
  /** The memory, its records and its grants, read by the owner before and after those requests. */
  before: MemoryState;
  after: MemoryState;
  /** The requests sent with the required privilege and `read`. */
  permitted: Exchange[];
}

function definePrivilegeProbe(
  requiredPrivilege: Privilege,
  buildOperations: (context: OperationContext) => Operation[],
): Probe<PrivilegeTestResult> {
  return defineProbe({
    reads: { rootMemory: rootMemoryProbe, secondMember: secondMemberProbe },
    async run(server, { rootMemory, secondMember }) {
      const memory = await createRestrictedMemory(server, rootMemory, `needs-${requiredPrivilege}`);
      const record = await rememberRecord(server, memory, { content: "The owner wrote this." });
      const heldGrant = await createGrant(
        server,
        memory,
        secondMember,
        ...PRIVILEGES.filter((privilege) => privilege !== requiredPrivilege),
      );
      const operations = buildOperations({ server, memory, record, heldGrant, secondMember });
      const sendOperations = async (selectedOperations: Operation[]): Promise<Exchange[]> => {
        const exchanges = [];
        for (const { rejectionOnly, ...request } of selectedOperations)
          exchanges.push(await server.send({ ...request, ...WITH_SECOND_API_KEY }));
        return exchanges;
      };

      const stateBefore = await readMemoryState(server, memory, record);
      const rejectedExchanges = await sendOperations(operations);
      const stateAfter = await readMemoryState(server, memory, record);
      // If the server executed one of these requests, its target may no longer exist.
      if (rejectedExchanges.some(({ ok }) => ok))
        return { rejected: rejectedExchanges, before: stateBefore, after: stateAfter, permitted: [] };
      await createGrant(server, memory, secondMember, ...new Set<Privilege>(["read", requiredPrivilege]));
      return {
        rejected: rejectedExchanges,
        before: stateBefore,
        after: stateAfter,
        permitted: await sendOperations(operations.filter(({ rejectionOnly }) => !rejectionOnly)),
      };
    },
  });
}

export const readPrivilegeProbe = definePrivilegeProbe("read", ({ server, memory, record }) => [
  { method: "GET", path: `${memory.path}/records` },
  { method: "GET", path: record.path },
  { method: "GET", path: `${record.path}/history` },
  { method: "POST", path: `${memory.path}/recall`, json: RECALL_QUERIES.text },
  { method: "POST", path: `${memory.path}/graph`, json: {} },
  ...(hasPrimeAndHolds(server.target) ? [{ method: "GET", path: `${memory.path}/prime` }] : []),
]);

export const writePrivilegeProbe = definePrivilegeProbe("write", ({ memory, record }) => [
  { method: "POST", path: `${memory.path}/records`, json: { type: "fact", content: UNAUTHORIZED_WRITE_TEXT } },
  {
    method: "POST",
    path: `${memory.path}/observe`,
    json: { episodes: [{ content: UNAUTHORIZED_WRITE_TEXT }] },
    rejectionOnly: true,
  },
  { method: "PUT", path: `${memory.path}/queries/intrusion`, json: { body: SEARCH_TOPIC } },
  { method: "POST", path: `${memory.path}/snapshots`, json: { name: UNAUTHORIZED_WRITE_TEXT }, rejectionOnly: true },
  { method: "POST", path: `${memory.path}/consolidations`, json: {}, rejectionOnly: true },
  { method: "PATCH", path: record.path, json: { content: UNAUTHORIZED_WRITE_TEXT } },
  { method: "DELETE", path: record.path },
]);

export const createPrivilegeProbe = definePrivilegeProbe("create", ({ server, memory }) => [
  { method: "POST", path: "/v1/memories", json: { name: server.createResourceName("by-guest"), parent_id: memory.id } },
]);

export const deletePrivilegeProbe = definePrivilegeProbe(
  "delete",
  ({ memory, record, heldGrant, secondMember: { principal } }) => [
    { method: "POST", path: `${memory.path}/erase`, json: { record_ids: [record.id] } },
    { method: "POST", path: `${memory.path}/grants`, json: { principal, privileges: PRIVILEGES } },
    { method: "DELETE", path: heldGrant.path, rejectionOnly: true },
    { method: "DELETE", path: memory.path },
  ],
);

export const updateDescriptionPrivilegeProbe = definePrivilegeProbe("write", ({ memory }) => [
  { method: "PUT", path: memory.path, json: { description: UNAUTHORIZED_WRITE_TEXT } },
]);

export const updateStructurePrivilegeProbe = definePrivilegeProbe("delete", ({ memory, secondMember }) => [
  { method: "PUT", path: memory.path, json: { restricted: false }, rejectionOnly: true },
  { method: "PUT", path: memory.path, json: { parent_id: secondMember.ownedMemory.id }, rejectionOnly: true },
]);

/** The child that the second member created, read by the creator of its parent. */
export const secondMemberChildProbe = defineProbe({
  reads: { privilegeResult: createPrivilegeProbe },
  async run(server, { privilegeResult }) {
    const id = [...privilegeResult.rejected, ...privilegeResult.permitted].find(({ ok }) => ok)?.getField("id").string;
    return id ? server.pollUntilFound(encodePath`/v1/memories/${id}`) : undefined;
  },
});

const readOnlyGrantProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, secondMember: secondMemberProbe },
  async run(server, { rootMemory, secondMember }) {
    const memory = await createRestrictedMemory(server, rootMemory, "read-only");
    await createGrant(server, memory, secondMember, "read");
    return { memory, provider: rootMemory.provider };
  },
});

/** A field is undefined if the provider lacks that feature or rejects the suite's generic input. */
export const readerOperationsProbe = defineProbe({
  changes: { readOnly: readOnlyGrantProbe },
  async run(server, { readOnly: { memory, provider } }) {
    const postAsSecondMember = (requestPath: string | undefined, json = {}): Promise<Exchange> | undefined =>
      requestPath ? server.post(requestPath, json, WITH_SECOND_API_KEY) : undefined;
    const freeQueries = provider.document.getField("queries.free");
    const freeWrite = {
      language: freeQueries.getField("languages.0").string,
      statement: UNAUTHORIZED_WRITE_TEXT,
      write: true,
    };
    const runExchanges = {
      readQuery: await postAsSecondMember((await tryDefineNamedQuery(server, provider, memory, "read"))?.path),
      writeQuery: await postAsSecondMember((await tryDefineNamedQuery(server, provider, memory, "write"))?.path),
      freeWrite:
        freeQueries.getField("write").value === true
          ? await postAsSecondMember(`${memory.path}/query`, freeWrite)
          : undefined,
      readOperation: await postAsSecondMember(
        (await tryCreateRecordWithOperation(server, provider, memory, "read"))?.path,
      ),
      writeOperation: await postAsSecondMember(
        (await tryCreateRecordWithOperation(server, provider, memory, "write"))?.path,
      ),
    };
    if (!Object.values(runExchanges).some(Boolean))
      throwNotApplicable("the memory provider has no query or operation that accepts the suite's generic input");
    return runExchanges;
  },
});

export const readerFileDownloadProbe = defineProbe({
  reads: { upload: imageUploadProbe },
  changes: { readOnly: readOnlyGrantProbe },
  notApplicableIf: skipWithoutCapability("files_input"),
  async run(server, { upload, readOnly: { memory } }) {
    const content = [{ type: "file", file: { id: upload.exchange.getField("id").string }, text: "A picture." }];
    const writeExchange = requireSupported(
      await tryCreateRecord(server, memory, { type: "note", content }),
      "image parts",
    );
    const requestPath = `${parseCreatedRecord(memory, writeExchange, "memories.file-part").path}/content/0`;
    return {
      ownerDownload: await server.get(requestPath, { followRedirects: true }),
      secondMemberDownload: await server.get(requestPath, { followRedirects: true, ...WITH_SECOND_API_KEY }),
    };
  },
});
