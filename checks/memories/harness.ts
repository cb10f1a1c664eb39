import { defineCheck, type Exchange, expect, type ObservedValue, skipAssertion } from "../support/index.ts";
import {
  expectListedBefore,
  expectMemoriesListed,
  expectNotFound,
  findMemoryEntry,
} from "../support/memories/memory-assertions.ts";
import type { TestMemory } from "../support/memories/test-memory.ts";
import { grantedAgentProbe, invalidTaskMemoryProbe, revokedAgentProbe, settingsWritesProbe } from "./harness-probes.ts";

function getDefaultMemoryId(settings: Exchange): ObservedValue {
  return settings.deriveValue("default_memory_id", settings.getField("default_memory_id").value ?? null);
}

function getPrivilegeLists(memories: TestMemory[], settings: Exchange): ObservedValue {
  const getSortedPrivileges = (memory: TestMemory): unknown =>
    findMemoryEntry(settings, memory)
      .getField("privileges")
      .getItems()
      .map(({ string }) => string)
      .sort();
  return settings.deriveValue("privileges", memories.map(getSortedPrivileges));
}

export default [
  defineCheck({
    id: "ME-160",
    title: "GET /v1/harnesses/{id}/memories returns the agent's principal and its granted memories, ancestors first",
    uses: { granted: grantedAgentProbe, revoked: revokedAgentProbe },
    verifies: {
      "memories.harness-read": ({ granted: { agent } }) =>
        expect(agent.initialSettings)
          .toHaveStatus(200)
          .toMatchSchema("HarnessMemories")
          .atField("principal")
          .toStartWith("member:"),
      "memories.observe-on-by-default": ({ granted: { agent } }) =>
        expect(agent.initialSettings).atField("observe").toEqual(true),
      "memories.harness-data-from-grants": ({ granted: { top, readOnlyParent, notes, read }, revoked }) => {
        expectMemoriesListed(read, [readOnlyParent, notes], [top]);
        expect(getPrivilegeLists([readOnlyParent, notes], read)).toEqual([["read"], ["read", "write"]]);
        expectMemoriesListed(revoked, [readOnlyParent], [notes]);
      },
      "memories.harness-data-order": ({ granted: { readOnlyParent, notes, read } }) =>
        expectListedBefore(read, readOnlyParent, notes),
    },
  }),
  defineCheck({
    id: "ME-161",
    title: "PUT /v1/harnesses/{id}/memories accepts only a writable default_memory_id, and grants no privileges",
    uses: { granted: grantedAgentProbe, writes: settingsWritesProbe },
    verifies: {
      "memories.harness-settings": ({ granted: { notes }, writes: { accepted, set } }) => {
        for (const { exchange, read } of accepted) {
          expect(exchange).toHaveStatus(200).toMatchSchema("HarnessMemories");
          for (const settings of exchange.ok ? [exchange, read] : []) {
            expect(getDefaultMemoryId(settings)).toEqual(exchange.requestJson.getField("default_memory_id"));
            expect(settings).atField("observe").toEqualSameField(exchange.requestJson);
          }
        }
        const data = set.read.getField("data");
        if (!set.exchange.ok || !data.getItems().some((entry) => entry.getField("default").isPresent))
          return skipAssertion("the PUT did not return 2xx, or no entry has a default field");
        expect(
          data.deriveValue(
            "entries marked default",
            data.filterItems("default", true).map((entry) => entry.getField("id").value),
          ),
        ).toEqual([notes.id]);
      },
      "memories.default-must-be-writable": ({ granted: { readOnlyParent }, writes: { set, unwritable } }) => {
        for (const { exchange, read } of set.exchange.ok ? unwritable : []) {
          const isVisibleToAgent = exchange.requestJson.getField("default_memory_id").value === readOnlyParent.id;
          if (isVisibleToAgent || exchange.status !== 404) expect(exchange).toHaveError(422, "memory_invalid");
          else expectNotFound(exchange);
          expect(getDefaultMemoryId(read)).toEqual(getDefaultMemoryId(set.read));
        }
      },
      "memories.harness-settings-grant-nothing": ({ granted: { top, readOnlyParent, notes, page, read }, writes }) => {
        const memories = [top, readOnlyParent, notes, page];
        expect(getPrivilegeLists(memories, writes.widenedAccess.read)).toEqual(getPrivilegeLists(memories, read));
      },
    },
  }),
  defineCheck({
    id: "ME-162",
    title:
      "POST /v1/responses returns 404 memory_not_found if metadata.memory is an unknown or ungranted id, and 4xx if it is a memory's name",
    uses: { tasks: invalidTaskMemoryProbe },
    verifies: {
      "memories.task-memory-not-found": ({ tasks }) => expectNotFound(tasks.unknown, tasks.ungranted),
      "memories.task-memory-by-id-only": ({ tasks }) => {
        if (tasks.byName && !tasks.unknown.ok) expect(tasks.byName).toHaveClientErrorStatus();
        else skipAssertion("the request by name was not sent, or an unknown id was accepted");
      },
    },
  }),
];
