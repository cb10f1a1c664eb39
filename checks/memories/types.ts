import {
  defineCheck,
  defineGetProbe,
  defineProbe,
  type Exchange,
  encodePath,
  expect,
  type ObservedValue,
  skipAssertion,
  throwInconclusive,
  throwNotApplicable,
} from "../support/index.ts";
import { providerListProbe } from "../support/memories/providers.ts";
import { isUnsupported } from "../support/memories/record-assertions.ts";
import { createIsolatedMemory, rootMemoryProbe, type TestMemory } from "../support/memories/test-memory.ts";
import { parseCreatedRecord, reviseRecord, tryCreateRecord } from "../support/memories/test-record.ts";

const CORE_TYPES = ["episode", "fact", "note", "procedure", "link", "entity"];

const typeListProbe = defineGetProbe("/v1/memories/types");

function getExtensionTypes(listed: ObservedValue): ObservedValue[] {
  return listed
    .getField("data")
    .getItems()
    .filter((entry) => !CORE_TYPES.includes(entry.getField("type").string ?? ""));
}

function hasNoRequiredFields(schema: ObservedValue): boolean {
  return schema.getField("required").getItems().length === 0;
}

/** Creates a record of a registered type without required attributes, and runs one of its read operations. */
const extensionRecordProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, listed: typeListProbe },
  async run(server, { rootMemory, listed }) {
    const extensionTypes =
      rootMemory.provider.document.getField("types").value === true ? getExtensionTypes(listed) : [];
    if (extensionTypes.length === 0) throwNotApplicable("the memory provider registers no extension type");
    const type = extensionTypes.find((entry) => hasNoRequiredFields(entry.getField("schema")));
    if (!type)
      return throwInconclusive("every registered type has required attributes that the suite cannot generate", listed);
    const memory = await createIsolatedMemory(server, rootMemory, "typed");
    const writeExchange = await tryCreateRecord(server, memory, {
      type: type.getField("type").value,
      title: "Call the depot",
    });
    if (writeExchange.status === 422)
      throwInconclusive(
        "the provider rejected a record of a listed type, which may belong to another provider",
        writeExchange,
      );
    const record = parseCreatedRecord(memory, writeExchange, "memories.extension-record");
    const operation = type
      .getField("operations")
      .filterItems("requires", "read")
      .find((entry) => hasNoRequiredFields(entry.getField("input")));
    const name = operation?.getField("name").string;
    const runOperation = (addressedMemory: TestMemory, operationName: string): Promise<Exchange> =>
      server.post(addressedMemory.path + encodePath`/records/${record.id}/operations/${operationName}`, {});
    return {
      record,
      read: await server.pollUntilFound(record.path),
      operationResult: name
        ? {
            name,
            exchange: await runOperation(memory, name),
            wrongMemoryExchange: await runOperation(rootMemory, name),
          }
        : undefined,
      revised: await reviseRecord(server, record, { title: "Call the depot twice" }),
    };
  },
});

export default [
  defineCheck({
    id: "ME-310",
    title: "GET /v1/memories/types lists the core types, and every extension type has the x. prefix",
    uses: { rootMemory: rootMemoryProbe, listed: typeListProbe, providers: providerListProbe },
    verifies: {
      "memories.types-list": ({ listed, providers }) => {
        expect(listed).toHaveStatus(200).toMatchSchema("MemoryTypeList");
        if (providers.getField("data").findItem("types", true).isPresent)
          expect(listed.getField("data").pluckField("type")).toMeetCondition(
            getExtensionTypes(listed).length > 0,
            "an extension type, because a provider declares `types: true`",
          );
        if (
          providers
            .getField("data")
            .getItems()
            .some((entry) => entry.getField("types").value !== false)
        )
          return expect(listed).atField("data").toHaveType("array");
        // A provider without entities may omit that type.
        const types = listed
          .getField("data")
          .getItems()
          .map((entry) => entry.getField("type").value)
          .filter((type) => type !== "entity");
        return expect(listed.deriveValue("types besides entity", types)).toHaveSameMembers(
          CORE_TYPES.filter((type) => type !== "entity"),
        );
      },
      "memories.extension-type-prefix": ({ listed }) =>
        getExtensionTypes(listed).map((entry) => expect(entry).atField("type").toStartWith("x.")),
    },
  }),
  defineCheck({
    id: "ME-311",
    title: "A record of a registered extension type can be read and revised, and its operations can be run",
    uses: { typed: extensionRecordProbe },
    verifies: {
      "memories.extension-record": ({ typed: { record, read, revised } }) => {
        expect(read).toHaveStatus(200).atField("type").toEqualSameField(record.written.requestJson);
        if (!isUnsupported(revised))
          expect(revised).toHaveStatus(200).atField("version").toBeBetween(2, Number.POSITIVE_INFINITY);
        else skipAssertion("revision is unsupported");
      },
      "memories.operation-run": ({ typed: { operationResult } }) => {
        if (!operationResult) return skipAssertion("no operation was run");
        if (operationResult.exchange.errorCode === "memory_invalid")
          throwInconclusive("the operation requires input that the suite cannot generate", operationResult.exchange);
        expect(operationResult.exchange).toHaveStatus(200).atField("name").toEqual(operationResult.name);
        expect(operationResult.exchange).atField("result").toBeDefined();
      },
      "memories.error-record-not-found": ({ typed: { operationResult } }) => {
        if (operationResult?.exchange.ok)
          expect(operationResult.wrongMemoryExchange).toHaveError(404, "memory_record_not_found");
        else skipAssertion("the operation request did not return 2xx");
      },
    },
  }),
];
