import { createUnknownId, defineProbe, type Exchange, requireSuccess } from "../support/index.ts";
import { createAgent, createGrant } from "../support/memories/test-grant.ts";
import {
  createChildMemory,
  createRestrictedMemory,
  moveMemory,
  rootMemoryProbe,
} from "../support/memories/test-memory.ts";

/** An agent with `read` on `readOnlyParent`, `write` on its older child `notes` (parent of `page`), none on `top`. */
export const grantedAgentProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const agent = await createAgent(server, "granted");
    const topMemory = await createRestrictedMemory(server, rootMemory, "top");
    const [notes, readOnlyParent] = [
      await createChildMemory(server, topMemory, "notes"),
      await createChildMemory(server, topMemory, "shelf"),
    ];
    await moveMemory(server, notes, readOnlyParent);
    const page = await createChildMemory(server, notes, "page");
    const onNotes = await createGrant(server, notes, agent, "read", "write");
    await createGrant(server, readOnlyParent, agent, "read");
    return {
      agent,
      top: topMemory,
      readOnlyParent,
      notes,
      page,
      onNotes,
      read: requireSuccess(await server.get(agent.path), "memories.harness-read"),
    };
  },
});

/** Each PUT of the harness's memory settings, with the GET that followed it. */
export const settingsWritesProbe = defineProbe({
  changes: { granted: grantedAgentProbe },
  async run(server, { granted: { agent, top, readOnlyParent, notes, page } }) {
    const writeAndReadSettings = async (json: object): Promise<{ exchange: Exchange; read: Exchange }> => ({
      exchange: await server.put(agent.path, json),
      read: await server.get(agent.path),
    });
    const inheritedDefault = await writeAndReadSettings({ default_memory_id: page.id, observe: true });
    const clearedDefault = await writeAndReadSettings({ default_memory_id: null, observe: true });
    const explicitDefault = await writeAndReadSettings({ default_memory_id: notes.id, observe: false });
    const unwritableDefaults = [];
    for (const id of [readOnlyParent.id, top.id, createUnknownId("hmem_")])
      unwritableDefaults.push(await writeAndReadSettings({ default_memory_id: id, observe: false }));
    // Memory lists in the GET response's format and in the format of an earlier draft.
    const data = [{ id: top.id, privileges: ["read", "write"] }];
    const widenedAccess = await writeAndReadSettings({ data, memories: [{ memory_id: top.id, access: "write" }] });
    return {
      accepted: [inheritedDefault, clearedDefault, explicitDefault],
      set: explicitDefault,
      unwritable: unwritableDefaults,
      widenedAccess,
    };
  },
});

export const revokedAgentProbe = defineProbe({
  deletes: { granted: grantedAgentProbe },
  async run(server, { granted: { agent, onNotes } }) {
    requireSuccess(await server.delete(onNotes.path), "memories.grant-revoke");
    return server.get(agent.path);
  },
});

/** Tasks whose metadata.memory is an unknown id, an ungranted id, or a granted memory's name. */
export const invalidTaskMemoryProbe = defineProbe({
  changes: { granted: grantedAgentProbe },
  async run(server, { granted: { agent, top, notes } }) {
    const sendTaskWithMemory = (memory: unknown): Promise<Exchange> =>
      server.sendTaskExpectingRejection({ metadata: { harness_id: agent.harness.id, memory } });
    const name = notes.created.requestJson.getField("name").value;
    return {
      unknown: await sendTaskWithMemory(createUnknownId("hmem_")),
      ungranted: await sendTaskWithMemory(top.id),
      byName: name === notes.id ? undefined : await sendTaskWithMemory(name),
    };
  },
});
