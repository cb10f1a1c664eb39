/** Establishes the second API key as a principal that the first key can grant access to. */

import {
  defineProbe,
  requireSuccess,
  type TargetClient,
  throwBlocked,
  throwInconclusive,
  WITH_SECOND_API_KEY,
} from "../index.ts";
import { getWriterPrincipal } from "./record-lookup.ts";
import { tryCreateGrant } from "./test-grant.ts";
import { createRestrictedMemory, parseCreatedMemory, rootMemoryProbe, type TestMemory } from "./test-memory.ts";

const FACT_BODY = { type: "fact", content: "Someone wrote this." };

/** Call when the second key can read the first key's memory. Inconclusive if both keys belong to one member. */
export async function requireTwoMembers(server: TargetClient, memory: TestMemory): Promise<void> {
  const ownerWrite = await server.post(`${memory.path}/records`, FACT_BODY);
  const secondMemberWrite = await server.post(`${memory.path}/records`, FACT_BODY, WITH_SECOND_API_KEY);
  if (secondMemberWrite.errorCode === "insufficient_scope")
    throwInconclusive(
      "the second API key lacks write scope. Set --second-api-key to a key that can write",
      secondMemberWrite,
    );
  if (
    !secondMemberWrite.getField("written_by.id").string ||
    getWriterPrincipal(secondMemberWrite) !== getWriterPrincipal(ownerWrite)
  )
    return;
  throwInconclusive(
    "both API keys act as the same member. Set --second-api-key to another member's key",
    ownerWrite,
    secondMemberWrite,
  );
}

/** No endpoint returns the caller's principal, so the second key writes a record and `written_by` supplies it. */
export const secondMemberPrincipalProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const fields = { name: server.createResourceName("guest"), provider: rootMemory.provider.id, restricted: true };
    const created = await server.post("/v1/memories", fields, WITH_SECOND_API_KEY);
    if (!created.ok)
      throwInconclusive("the second API key cannot create a memory. Set --second-api-key to a key that can", created);
    const ownedMemory = parseCreatedMemory(server, created);
    const written = requireSuccess(
      await server.post(`${ownedMemory.path}/records`, FACT_BODY, WITH_SECOND_API_KEY),
      "memories.remember",
    );
    if (!written.getField("written_by.id").string)
      throwBlocked("memories.writer-kinds", written.getField("written_by"), "a writer");
    const principal = getWriterPrincipal(written);

    const shared = await createRestrictedMemory(server, rootMemory, "shared");
    const before = await server.get(shared.path, WITH_SECOND_API_KEY);
    if (before.ok) await requireTwoMembers(server, shared);
    const grantExchange = await tryCreateGrant(server, shared, principal, ["read"]);
    if (grantExchange.status < 500 && !grantExchange.ok) {
      throwInconclusive(
        "the server rejected a grant to the second member. Set --second-api-key to a key that can receive grants",
        grantExchange,
      );
    }
    requireSuccess(grantExchange, "memories.grant-create");
    return {
      principal,
      ownedMemory,
      before,
      after: await server.pollUntilFound({ method: "GET", path: shared.path, ...WITH_SECOND_API_KEY }),
    };
  },
});

/** The second member, after verifying that it is denied without a grant and allowed with one. */
export const secondMemberProbe = defineProbe({
  reads: { writer: secondMemberPrincipalProbe },
  async run(_, { writer: { principal, ownedMemory, before, after } }) {
    if (before.errorCode !== "memory_not_found") {
      throwBlocked(
        "memories.no-grant-no-access",
        before,
        "memory_not_found, because the second member has no grant on this memory",
      );
    }
    requireSuccess(after, "memories.grant-takes-effect");
    return { principal, ownedMemory };
  },
});
