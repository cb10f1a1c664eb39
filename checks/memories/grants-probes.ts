import { defineProbe, type Exchange, throwNotApplicable } from "../support/index.ts";
import { buildHasIdsPredicate } from "../support/memories/memory-assertions.ts";
import { parseProviders, providerListProbe } from "../support/memories/providers.ts";
import { createAgent, createGrant, tryCreateGrant } from "../support/memories/test-grant.ts";
import {
  createChildMemory,
  createRestrictedMemory,
  parseCreatedMemory,
  rootMemoryProbe,
  tryCreateMemory,
} from "../support/memories/test-memory.ts";
import { buildReference, rememberRecord } from "../support/memories/test-record.ts";

const MAX_OTHER_PROVIDER_COUNT = 3;

/** Two existing principals that can be obtained with a single API key. */
export const twoAgentsProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  run: async (server) => ({ firstAgent: await createAgent(server, "one"), other: await createAgent(server, "other") }),
});

export const createdGrantsProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, agents: twoAgentsProbe },
  async run(server, { rootMemory, agents: { firstAgent, other } }) {
    const parent = await createRestrictedMemory(server, rootMemory, "granted");
    const child = await createChildMemory(server, parent, "heir");
    const parentGrant = await createGrant(server, parent, firstAgent, "read");
    const otherPrincipalGrant = await createGrant(server, parent, other, "read", "create");
    const childGrant = await createGrant(server, child, firstAgent, "write");
    const onParent = await server.pollUntil(
      `${parent.path}/grants`,
      buildHasIdsPredicate(parentGrant, otherPrincipalGrant),
    );
    const onChild = await server.pollUntil(`${child.path}/grants`, buildHasIdsPredicate(childGrant));
    return { parent, child, parentGrant, otherPrincipalGrant, childGrant, onParent, onChild };
  },
});

export const revokeGrantProbe = defineProbe({
  changes: { grants: createdGrantsProbe },
  async run(server, { grants: { parent, child, parentGrant } }) {
    const exchange = await server.delete(parentGrant.path);
    // A grant id may be unique only within its memory, so the privilege identifies the revoked one.
    const isRevoked = (listing: Exchange): boolean =>
      !exchange.ok ||
      !listing
        .getField("data")
        .filterItems("id", parentGrant.id)
        .some((entry) =>
          entry
            .getField("privileges")
            .getItems()
            .some(({ value }) => value === "read"),
        );
    return {
      exchange,
      onParent: await server.pollUntil(`${parent.path}/grants`, isRevoked),
      onChild: await server.pollUntil(`${child.path}/grants`, isRevoked),
    };
  },
});

export const repeatedGrantProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, agents: twoAgentsProbe },
  async run(server, { rootMemory, agents: { firstAgent } }) {
    const memory = await createRestrictedMemory(server, rootMemory, "regranted");
    await createGrant(server, memory, firstAgent, "read", "write");
    const latestGrant = await createGrant(server, memory, firstAgent, "read", "create");
    return {
      memory,
      principal: firstAgent.principal,
      listed: await server.pollUntil(`${memory.path}/grants`, buildHasIdsPredicate(latestGrant)),
    };
  },
});

/** Grants to an existing member's id, with invalid principal kinds and with no kind. */
export const invalidPrincipalKindsProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, agents: twoAgentsProbe },
  async run(server, { rootMemory, agents: { firstAgent } }) {
    const memory = await createRestrictedMemory(server, rootMemory, "kinds");
    const id = firstAgent.principal.replace(/^[^:]*:/, "");
    const exchanges = [];
    for (const kind of ["user:", "harness:", "provider:", "agent:", ""]) {
      exchanges.push(await tryCreateGrant(server, memory, kind + id, ["read"]));
    }
    const latestGrant = await createGrant(server, memory, firstAgent, "write");
    return { exchanges, listed: await server.pollUntil(`${memory.path}/grants`, buildHasIdsPredicate(latestGrant)) };
  },
});

/** Repeats the server-enforced requirements on each additional provider that accepts a memory. */
export const otherProvidersProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, listed: providerListProbe },
  async run(server, { rootMemory, listed }) {
    const ids = parseProviders(listed).flatMap(({ id }) => id || []);
    const rootMemories = [];
    for (const provider of ids.filter((id) => id !== rootMemory.provider.id).slice(0, MAX_OTHER_PROVIDER_COUNT)) {
      const createExchange = await tryCreateMemory(server, "elsewhere", { provider, restricted: true });
      if (createExchange.ok) rootMemories.push(parseCreatedMemory(server, createExchange));
    }
    if (rootMemories.length === 0) throwNotApplicable("only one memory provider accepts a memory from this API key");

    const agent = await createAgent(server, "elsewhere");
    const target = await rememberRecord(server, await createRestrictedMemory(server, rootMemory, "target"), {
      content: "A source.",
    });
    const references = [buildReference("derived_from", target)];
    const results = [];
    for (const root of rootMemories) {
      const unrestrictedMemory = await createChildMemory(server, root, "open");
      const restrictedChild = await createChildMemory(server, root, "cut", { restricted: true });
      await createGrant(server, root, agent, "read", "write");
      const referencingRecord = await rememberRecord(server, unrestrictedMemory, {
        content: "A conclusion.",
        references,
      });
      results.push({
        root,
        unrestrictedMemory,
        // default_memory_id must be writable by the agent, so these requests show how far the grant is inherited.
        inherited: await server.put(agent.path, { default_memory_id: unrestrictedMemory.id }),
        restrictedDefault: await server.put(agent.path, { default_memory_id: restrictedChild.id }),
        referencingRecord: await server.pollUntilFound(referencingRecord.path),
      });
    }
    return { target, results };
  },
});
