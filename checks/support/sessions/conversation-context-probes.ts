import { CONTROL_QUESTION } from "../agent-reply.ts";
import { buildIdempotencyOptions } from "../contracts/idempotency.ts";
import { clonedHarnessProbe } from "../harnesses/cloned-harness-probe.ts";
import {
  createNonce,
  createUnknownId,
  defineProbe,
  type Exchange,
  encodePath,
  markOptional,
  requireSuccess,
  type Step,
  throwNotApplicable,
} from "../index.ts";
import { sendUntilAccepted } from "../send-until-accepted.ts";
import { BOUNDARY_OUTPUT_STEPS } from "../streaming/boundary-output.ts";
import { disconnectAndPollTask, pollStoredResponse, streamedTaskProbe } from "../streaming/probes.ts";
import { MULTIBYTE_LABEL, optionalFieldsTaskProbe } from "../tasks/request-probes.ts";
import { fetchSession } from "./transcript.ts";

const PERSISTED_FILENAME = "kept.txt";

/**
 * A streamed task that receives a token, writes a file and reads it back. It sends the reserved field `include` and
 * continues the task that had `instructions`, so that its continuation is a third turn. If that request is rejected,
 * it is retried without either.
 */
export const contextSetupTaskProbe = defineProbe({
  taskCount: 1,
  reads: { clone: markOptional(clonedHarnessProbe) },
  changes: { options: markOptional(optionalFieldsTaskProbe) },
  async run(server, { clone, options }) {
    const [fact, fileText] = [createNonce(), createNonce()];
    const harnessId = clone ?? server.target.harness?.id;
    const steps: Step[] = [
      { do: "tell", label: "earlier", value: fact },
      { do: "writeFile", path: PERSISTED_FILENAME, text: fileText },
      { do: "readFile", path: PERSISTED_FILENAME },
      { do: "tellPassphrase", otherwise: "none" },
      ...BOUNDARY_OUTPUT_STEPS,
    ];
    const fields = { stream: true, steps, metadata: { harness_id: harnessId } };
    const previousResponseId =
      options?.instructions.status === "completed" ? options.instructions.getField("id").string : undefined;
    const initialHandle = await server.tryStartTask({
      ...fields,
      previous_response_id: previousResponseId,
      include: ["conformance.invented"],
    });
    const isAccepted = initialHandle.task.createExchange.ok;
    const task = isAccepted
      ? await initialHandle.waitForTerminalStatus()
      : await server.runTask(fields, { requirementId: "tasks.stream-true" });
    const isContinuation = isAccepted && previousResponseId !== undefined;
    const receivedFirstToken = isContinuation && options?.instructions.outputText.includes(options.tokens.secondPart);
    const firstFact = receivedFirstToken ? options?.tokens.secondPart : undefined;
    return {
      task,
      stored: await pollStoredResponse(server, task),
      isContinuation,
      fact,
      firstFact,
      fileText,
      harnessId,
    };
  },
});

/**
 * Continues that task without `harness_id`, and disconnects at the first event. The prompt asks for the file, the
 * earlier tokens and a control token from the same prompt. Each query has a fallback token for a missing value.
 */
export const contextRecallTaskProbe = defineProbe({
  taskCount: 1,
  changes: { contextSetup: contextSetupTaskProbe },
  async run(server, { contextSetup }) {
    const [fallbackToken, firstFallbackToken] = [createNonce(), createNonce()];
    const steps: Step[] = [
      { do: "readFile", path: PERSISTED_FILENAME },
      ...CONTROL_QUESTION,
      { do: "lookUp", label: "earlier", otherwise: fallbackToken },
      ...(contextSetup.firstFact
        ? [{ do: "lookUp", label: MULTIBYTE_LABEL, otherwise: firstFallbackToken } as const]
        : []),
    ];
    const fields = {
      stream: true,
      steps,
      previous_response_id: contextSetup.task.id,
      metadata: { harness_id: undefined },
    };
    const options = server.target.capabilities.has("idempotency") ? buildIdempotencyOptions(server) : undefined;
    const keyedHandle = options && (await server.tryStartTask(fields, options));
    const handle = keyedHandle?.task.createExchange.ok ? keyedHandle : await server.tryStartTask(fields);
    const keyedRequest = handle === keyedHandle ? { fields, options } : undefined;
    const { createExchange } = handle.task;
    requireSuccess(
      createExchange,
      createExchange.errorCode === "harness_mismatch" ? "sessions.continue-same-harness" : "sessions.continue",
    );
    const { task, reread } = await disconnectAndPollTask(server, handle);
    const session = task.getField("metadata.session_id").string ? await fetchSession(server, task) : undefined;
    return { task, reread, session, keyedRequest, fallbackToken, firstFallbackToken };
  },
});

/** Streamed and blocking continuations of an unknown response id. An accepted stream is cancelled at once. */
export const unknownContinuationsProbe = defineProbe({
  run: (server) =>
    sendUntilAccepted([true, false], (stream) =>
      server.sendTaskExpectingRejection({ stream, previous_response_id: createUnknownId("resp_") }),
    ),
});

/** A continuation with a different `harness_id`, with the session's turns read before and after. */
export const mismatchedContinuationProbe = defineProbe({
  reads: { clone: markOptional(clonedHarnessProbe) },
  changes: { first: streamedTaskProbe },
  async run(server, { clone, first }) {
    const listedHarnesses = clone ? [] : (await server.get("/v1/harnesses")).getField("harnesses").getItems();
    const otherHarnessId =
      clone ??
      listedHarnesses.map((harness) => harness.getField("id").string).find((id) => id !== server.target.harness?.id);
    if (!otherHarnessId) throwNotApplicable("the server has only one harness and no second one could be created");
    const canInspect = server.target.capabilities.has("session_listing");
    const readTurns = (): Promise<Exchange> | undefined =>
      canInspect ? server.get(encodePath`/v1/sessions/${first.sessionId}/turns`) : undefined;
    const turnsBefore = await readTurns();
    const rejection = await server.sendTaskExpectingRejection({
      previous_response_id: first.id,
      metadata: { harness_id: otherHarnessId },
    });
    return { rejection, before: turnsBefore, after: await readTurns() };
  },
});
