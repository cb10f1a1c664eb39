import { skipWithoutCapability } from "../../../src/definition/gates.ts";
import { CONTROL_QUESTION } from "../agent-reply.ts";
import { buildBoundaryText } from "../boundary-values.ts";
import { clonedHarnessProbe } from "../harnesses/cloned-harness-probe.ts";
import { harnessModelsProbe } from "../harnesses/discovery-probes.ts";
import {
  createNonce,
  defineProbe,
  encodePath,
  type Feature,
  markOptional,
  runCombinedTask,
  type Step,
  type TaskFields,
  type TaskHandle,
} from "../index.ts";
import { buildMessageItemFields, HTTP_FORMS, NON_STRING_METADATA, UNKNOWN_FIELD } from "../request-forms/forms.ts";
import { taskHttpFormsProbe } from "../request-forms/probes.ts";
import { buildTextSample, buildWriteFileStep } from "../sample-files.ts";
import { pollTranscript } from "../sessions/transcript.ts";
import { buildLongHistory, LONG_HISTORY_QUESTION } from "./history-probes.ts";
import { type RepeatedExchanges, tryStartTaskWithRepeats } from "./idempotent-requests.ts";
import { requireAcceptedTask, requireAvailableModel } from "./task-helpers.ts";

export const DECLARED_TOOL = "declared_by_the_client";
export const FALSY_UNKNOWN_FIELD = "x_conformance_false";

/** Far more than a short task needs. */
export const LARGE_BUDGET = { steps: 50, seconds: 300 };

/** Contains 2-, 3- and 4-byte UTF-8 characters. */
export const MULTIBYTE_LABEL = "Grüße — 🙂";

/**
 * A short task with both reserved fields, `tools` and `include`. Its prompt asks the agent to call the declared tool.
 * With files_output it also writes a document, which saves a task for the files and sharing checks.
 */
export const reservedFieldsTaskProbe = defineProbe({
  taskCount: 1,
  async run(server) {
    const rtfSample = buildTextSample("memo.rtf", "application/rtf", (token) => `{\\rtf1 ${token}}`);
    const functionTool = { type: "function", name: DECLARED_TOOL, parameters: { type: "object", properties: {} } };
    // Uses the target's base URL, so that a server that does connect contacts no third party.
    const mcpTool = { type: "mcp", server_label: "nowhere", server_url: `${server.target.baseUrl}/no-mcp-server` };
    const tasksByFeature = await runCombinedTask(
      server,
      {
        tools: { tools: [functionTool, mcpTool], steps: [{ do: "callTool", tool: DECLARED_TOOL, arguments: "{}" }] },
        include: { include: ["conformance.invented", "reasoning.encrypted_content", "message.output_text.logprobs"] },
      },
      { steps: server.target.capabilities.has("files_output") ? [buildWriteFileStep(rtfSample)] : [] },
    );
    return { ...tasksByFeature, rtfSample };
  },
});

/**
 * A first task with many optional fields, none of which should prevent completion. Its instructions and its message
 * each query a token from the other, so that the loss of either one is detectable.
 */
export const optionalFieldsTaskProbe = defineProbe({
  taskCount: 1,
  reads: { models: markOptional(harnessModelsProbe), clone: markOptional(clonedHarnessProbe) },
  async run(server, { models, clone }) {
    const tokens = {
      echo: createNonce(),
      instructionWord: createNonce(),
      noInstructionWord: createNonce(),
      /** Supplied in the instructions, and queried only in the next task. */
      undisclosed: createNonce(),
      secondPart: createNonce(),
      noSecondPart: createNonce(),
      firstPart: createNonce(),
      noFirstPart: createNonce(),
    };
    const command = `echo ${tokens.echo}`;
    const questions: Step[] = [
      { do: "lookUp", label: "first", otherwise: tokens.noFirstPart },
      { do: "lookUp", label: MULTIBYTE_LABEL, otherwise: tokens.noSecondPart },
    ];
    const fact = server.buildPrompt({ do: "tell", label: MULTIBYTE_LABEL, value: tokens.secondPart });
    const instructions = server.buildPrompt(
      { do: "useWord", word: tokens.instructionWord },
      { do: "givePassphrase", word: tokens.undisclosed },
      ...CONTROL_QUESTION,
      ...questions,
    );
    const defaultModel = models?.getField("models").findItem("id", models.getField("default").value);
    const features = {
      array: {
        steps: [{ do: "tell", label: "first", value: tokens.firstPart }, ...questions],
        parts: ["\n(continued)\n", fact].map((text) => ({ type: "input_text", text })),
      },
      itemFields: {
        messageFields: { ...buildMessageItemFields(), [UNKNOWN_FIELD]: 1 },
        parts: [{ type: "input_text", text: "\n(end)", [UNKNOWN_FIELD]: 1 }],
      },
      instructions: { instructions, steps: [{ do: "reportNoWord", otherwise: tokens.noInstructionWord }] },
      metadata: { metadata: { conformance_note: "kept or dropped", ...NON_STRING_METADATA } },
      unknown: { [UNKNOWN_FIELD]: { nested: [1] }, [FALSY_UNKNOWN_FIELD]: false },
      unstreamed: { stream: false },
      maxStep: { max_step: LARGE_BUDGET.steps },
      timeout: { timeout_seconds: LARGE_BUDGET.seconds },
      nulls: { previous_response_id: null, max_output_tokens: null },
      model: {
        model:
          server.target.model ??
          (defaultModel?.getField("available").value ? defaultModel.getField("id").string : undefined),
      },
    } satisfies Record<string, Feature>;
    const sharedFields: Feature = {
      steps: [{ do: "runCommand", command }, ...CONTROL_QUESTION],
      metadata: { harness_id: clone ?? server.target.harness?.id },
    };
    const capturedExchanges: { repeats?: RepeatedExchanges } = {};
    const startTask = async (fields: TaskFields): Promise<TaskHandle> => {
      if (capturedExchanges.repeats || !server.target.capabilities.has("idempotency"))
        return server.tryStartTask(fields);
      const { handle, repeats } = await tryStartTaskWithRepeats(server, fields);
      capturedExchanges.repeats = repeats;
      return handle;
    };
    return {
      ...(await runCombinedTask(server, features, sharedFields, startTask)),
      ...capturedExchanges,
      tokens,
      command,
    };
  },
});

/** Past 1,000 and 1,024 characters. It passes through the model, so it is no longer than that. */
const SAMPLE_TEXT_BYTES = 1_400;

/**
 * A task with no harness and no model, and the harness that it reports. Its message has string content, follows a long
 * history if input_history is supported, and is chunked if the server reads such a body. Its instructions query a token
 * from the end of the message.
 */
export const minimalTaskProbe = defineProbe({
  taskCount: 1,
  reads: { forms: markOptional(taskHttpFormsProbe) },
  async run(server, { forms }) {
    const hasHistory = server.target.capabilities.has("input_history");
    const tokens = { start: createNonce(), end: createNonce(), noEnd: createNonce() };
    const content = server.buildPrompt(
      { do: "tell", label: tokens.start, value: buildBoundaryText(SAMPLE_TEXT_BYTES) },
      { do: "tell", label: "end", value: tokens.end },
      ...(hasHistory ? [LONG_HISTORY_QUESTION] : []),
      { do: "say", text: "ok" },
    );
    const message = { type: "message", role: "user", content };
    const instructions = server.buildPrompt(...CONTROL_QUESTION, {
      do: "lookUp",
      label: "end",
      otherwise: tokens.noEnd,
    });
    const requestOptions = forms?.chunked?.isHandled ? HTTP_FORMS.chunked.options : undefined;
    const tasksByFeature = await runCombinedTask(
      server,
      {
        noHarness: { metadata: { harness_id: undefined } },
        noModel: { model: undefined },
        stringContent: { input: [message] },
        instructions: { instructions },
        long: hasHistory ? { input: [...buildLongHistory(server), message] } : {},
      },
      {},
      (fields) => server.tryStartTask(fields, requestOptions),
    );
    const id = tasksByFeature.noModel.getField("metadata.harness_id").string;
    const harness = id ? await server.get(encodePath`/v1/harnesses/${id}`) : undefined;
    return { ...tasksByFeature, harness, content, tokens };
  },
});

export const longHistoryProbe = defineProbe({
  notApplicableIf: skipWithoutCapability("input_history"),
  reads: { minimal: minimalTaskProbe },
  async run(server, { minimal }) {
    // If the default harness does not work, the long history is not the cause of a rejection.
    requireAcceptedTask(requireAvailableModel(minimal.noHarness), "tasks.default-harness-used");
    const task = requireAcceptedTask(minimal.long, "tasks.history-over-bound-not-refused");
    return { task, transcript: await pollTranscript(server, task) };
  },
});
