/** Requests with the second API key that use or modify the first key's objects. */

import { buildIdempotencyOptions } from "../support/contracts/idempotency.ts";
import { textUploadProbe } from "../support/files/input-probes.ts";
import { buildHarnessBody, parseCreatedHarness } from "../support/harnesses/test-harness.ts";
import {
  createNonce,
  createUnknownId,
  defineProbe,
  type Exchange,
  hasRunTag,
  markOptional,
  type Probe,
  type ProbeDependencies,
  requireId,
  type TargetClient,
  type TaskFields,
  WITH_SECOND_API_KEY,
} from "../support/index.ts";
import { pollShareLink, requireOpenShare } from "../support/sessions/share.ts";
import {
  type AccessAttempt,
  type CrossPrincipalReads,
  type CrossPrincipalWrites,
  getListEntries,
  sendCrossPrincipalWrites,
} from "./cross-principal-requests.ts";
import {
  ownedEnvironmentProbe,
  ownedHarnessProbe,
  ownedMemoryProbe,
  ownedResponseProbe,
  ownedSessionProbe,
  ownedTaskProbe,
} from "./owned-resource-probes.ts";
import {
  distinctPrincipalsProbe,
  isHiddenFromSecondKey,
  provesDistinctPrincipals,
  requireDistinctPrincipals,
} from "./principals.ts";

export type CrossPrincipalAccess = CrossPrincipalReads & CrossPrincipalWrites;

/** The task fields that work for the second API key. Its dependents do not run if both keys are one principal. */
const secondPrincipalFieldsProbe = defineProbe({
  reads: { distinctPrincipals: distinctPrincipalsProbe },
  async run(server, { distinctPrincipals }): Promise<TaskFields> {
    requireDistinctPrincipals(distinctPrincipals);
    const { harness, model } = server.target;
    const listedHarnesses = getListEntries(await server.get("/v1/harnesses", WITH_SECOND_API_KEY));
    if (listedHarnesses.some((entry) => entry.getField("id").value === harness?.id)) return { model, metadata: {} };
    return {
      model: undefined,
      metadata: { harness_id: listedHarnesses.find((entry) => !hasRunTag(entry))?.getField("id").string },
    };
  },
});

/** Sends the same request with the existing `id` and with an unknown id that has `prefix`. */
async function sendWithRealAndUnknownId(
  id: string,
  prefix: string,
  sendRequest: (id: string) => Promise<Exchange>,
): Promise<AccessAttempt> {
  return { real: await sendRequest(id), nonexistent: await sendRequest(createUnknownId(prefix)) };
}

function sendTaskAsSecondPrincipal(server: TargetClient, defaults: TaskFields, fields: TaskFields): Promise<Exchange> {
  const metadata = { ...defaults.metadata, ...fields.metadata };
  return server.sendTaskExpectingRejection(
    { background: !fields.stream, ...defaults, ...fields, metadata },
    WITH_SECOND_API_KEY,
  );
}

export const foreignContinuationsProbe = defineProbe({
  reads: { defaults: secondPrincipalFieldsProbe },
  changes: { response: ownedResponseProbe },
  async run(server, { defaults, response }) {
    const modes = [
      {},
      { stream: true },
      ...(server.target.capabilities.has("session_branching") ? [{ branch: true }] : []),
    ];
    const attempts: AccessAttempt[] = [];
    for (const mode of modes) {
      const sendRequest = (id: string): Promise<Exchange> =>
        sendTaskAsSecondPrincipal(server, defaults, {
          ...mode,
          previous_response_id: id,
          metadata: { harness_id: undefined },
        });
      attempts.push(await sendWithRealAndUnknownId(response.id, "resp_", sendRequest));
      if (attempts.some(({ real }) => real.ok)) break;
    }
    return attempts;
  },
});

export const foreignUploadTaskProbe = defineProbe({
  reads: { defaults: secondPrincipalFieldsProbe, uploaded: textUploadProbe },
  async run(server, { defaults, uploaded }) {
    const text = { type: "input_text", text: server.buildPrompt({ do: "say", text: "ok" }) };
    return sendWithRealAndUnknownId(requireId(uploaded.exchange, "files.upload", "file_id"), "file_", (id) =>
      sendTaskAsSecondPrincipal(server, defaults, {
        input: [{ role: "user", content: [text, { type: "input_file", file_id: id }] }],
      }),
    );
  },
});

export const foreignHarnessTaskProbe = defineProbe({
  reads: { defaults: secondPrincipalFieldsProbe },
  changes: { harness: ownedHarnessProbe },
  run: (server, { defaults, harness }) =>
    sendWithRealAndUnknownId(harness.id, "chrn_", (id) =>
      sendTaskAsSecondPrincipal(server, defaults, { metadata: { harness_id: id } }),
    ),
});

export const foreignEnvironmentTaskProbe = defineProbe({
  reads: { defaults: secondPrincipalFieldsProbe },
  changes: { environment: ownedEnvironmentProbe },
  run: (server, { defaults, environment }) =>
    sendWithRealAndUnknownId(environment.id, "henv_", (id) =>
      sendTaskAsSecondPrincipal(server, defaults, { metadata: { environment: id } }),
    ),
});

export const foreignEnvironmentHarnessesProbe = defineProbe({
  reads: { defaults: secondPrincipalFieldsProbe },
  changes: { environment: ownedEnvironmentProbe },
  async run(server, { environment }) {
    const createWithEnvironment = async (id?: string): Promise<Exchange> =>
      server.post(
        "/v1/harnesses",
        await buildHarnessBody(server, "stranger", { environment: id }),
        WITH_SECOND_API_KEY,
      );
    const attempts = [await sendWithRealAndUnknownId(environment.id, "henv_", createWithEnvironment)];
    const createExchange = await createWithEnvironment();
    if (!createExchange.ok) return attempts;
    const harness = parseCreatedHarness(server, createExchange);
    const updateEnvironment = (id: string): Promise<Exchange> =>
      server.put(harness.path, { ...harness.body, environment: id }, WITH_SECOND_API_KEY);
    return [...attempts, await sendWithRealAndUnknownId(environment.id, "henv_", updateEnvironment)];
  },
});

/** Both API keys create a harness with one idempotency key: first with identical bodies, then with different ones. */
export const sharedIdempotencyKeyProbe = defineProbe({
  reads: { defaults: secondPrincipalFieldsProbe },
  async run(server) {
    const createWithBothKeys = async (changes: object): Promise<Record<"first" | "second", Exchange>> => {
      const body = await buildHarnessBody(server, "keyed");
      const { headers } = buildIdempotencyOptions(server);
      const firstCreateExchange = parseCreatedHarness(
        server,
        await server.post("/v1/harnesses", body, { headers }),
      ).created;
      return {
        first: firstCreateExchange,
        second: await server.post("/v1/harnesses", { ...body, ...changes }, { headers, ...WITH_SECOND_API_KEY }),
      };
    };
    return [await createWithBothKeys({}), await createWithBothKeys({ name: server.createResourceName("other") })];
  },
});

/** A task of the second API key that reuses the idempotency key of the first key's task. */
export const secondPrincipalTaskProbe = defineProbe({
  taskCount: 1,
  reads: { defaults: secondPrincipalFieldsProbe, task: ownedTaskProbe },
  async run(server, { defaults, task }) {
    const secret = createNonce();
    const fields = { ...defaults, steps: [{ do: "say" as const, text: secret }] };
    const handle = await server.tryStartTask(fields, { headers: task.headers, ...WITH_SECOND_API_KEY });
    return { secret, task: await handle.waitForTerminalStatus(), firstId: task.ids.response_id };
  },
});

/** The first API key's shared view, read after the second key has also created a session. */
export const sharedViewIsolationProbe = defineProbe({
  reads: { session: ownedSessionProbe, other: secondPrincipalTaskProbe },
  run: async (server, { session: { share } }) =>
    share && pollShareLink(server, requireOpenShare(share).link, (view) => view.ok),
});

/** Runs after all other users of the object and of `related`, because a faulty server would delete it. */
function defineCrossPrincipalProbe(
  resourceProbe: Probe<CrossPrincipalReads>,
  related: ProbeDependencies = {},
): Probe<CrossPrincipalAccess> {
  return defineProbe({
    reads: { distinctPrincipals: distinctPrincipalsProbe },
    deletes: { ...related, resource: resourceProbe },
    async run(server, { resource, distinctPrincipals }) {
      const hasDistinctPrincipals = distinctPrincipals || provesDistinctPrincipals([resource]);
      const writeResults = await sendCrossPrincipalWrites(server, resource, hasDistinctPrincipals);
      requireDistinctPrincipals(hasDistinctPrincipals || writeResults.writes.some(isHiddenFromSecondKey));
      return { ...resource, ...writeResults };
    },
  });
}

export const responseAccessProbe = defineCrossPrincipalProbe(ownedResponseProbe, { task: ownedTaskProbe });
export const sessionAccessProbe = defineCrossPrincipalProbe(ownedSessionProbe, {
  response: markOptional(responseAccessProbe),
});
export const harnessAccessProbe = defineCrossPrincipalProbe(ownedHarnessProbe);
export const environmentAccessProbe = defineCrossPrincipalProbe(ownedEnvironmentProbe);
export const memoryAccessProbe = defineCrossPrincipalProbe(ownedMemoryProbe);
