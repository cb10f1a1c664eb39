/** Sends each boundary value as a prompt, a reply and a tool output. The scripted model makes each one predictable. */
import { computeTextDigest, DIGEST_PREFIX, removeWhitespace } from "../../src/common/scripted-model.ts";
import { getCallArguments, getCallResults, getToolCalls } from "../../src/traffic/tool-calls.ts";
import {
  BOUNDARY_BYTES,
  BOUNDARY_COUNTS,
  buildBinaryContent,
  buildBoundaryText,
  computeDigest,
  expectDigest,
  METACHARACTER_TEXT,
  MULTIBYTE_TEXT,
  SHORT_BOUNDARY_TEXT,
} from "../support/boundary-values.ts";
import { createNonce, defineCheck, expect, type Probe, type Step } from "../support/index.ts";
import { buildScenarioClause, buildScenarioUses } from "./cells.ts";
import { defineTaskScenario, hasEnded, type Payload, SCENARIO_TOKENS, type ScenarioResult } from "./scenario.ts";

/** `text`, repeated `count` times. */
interface BoundaryValue {
  label: string;
  text: string;
  count: number;
}

interface ValuePayload extends Payload {
  value: BoundaryValue;
}

type ValueResult = ScenarioResult & { payload: ValuePayload };

const UNIT_BYTES = 4096;
const UNIT_TEXT = buildBoundaryText(UNIT_BYTES);
const [DELIMITER, CALL_TOKEN] = [createNonce(), createNonce()];
const UNIT_PATH = "unit.bin";

function buildSizedValue(minByteCount: number): BoundaryValue {
  const count = Math.ceil(minByteCount / UNIT_BYTES);
  return { label: `${(count * UNIT_BYTES) / 1024} KiB of text`, text: UNIT_TEXT, count };
}

const { severalMib, ...streamableSizes } = BOUNDARY_BYTES;
const PAYLOAD_VALUES: BoundaryValue[] = [
  { label: "multi-byte text", text: MULTIBYTE_TEXT, count: 1 },
  { label: "metacharacters", text: METACHARACTER_TEXT, count: 1 },
  { label: "line separators", text: SHORT_BOUNDARY_TEXT, count: 1 },
  ...Object.values(streamableSizes).map(buildSizedValue),
];

function getValueText({ text, count }: BoundaryValue): string {
  return text.repeat(count);
}

/** A stream returns a value in the most fields, and the audits compare it with the stored response. */
function definePayloadScenario(payload: Payload | ValuePayload): Probe<ScenarioResult> {
  return defineTaskScenario({ mode: "streamed", turn: "first", ending: "completed", payload });
}

// An event of several MiB is over the suite's own limit, so that size is only a prompt.
const promptProbes = [...PAYLOAD_VALUES, buildSizedValue(severalMib)].map((value) =>
  definePayloadScenario({
    label: `${value.label} as the prompt`,
    value,
    steps: [{ do: "digestText", delimiter: DELIMITER }],
    buildTrailingText: () => `\n${DELIMITER}\n${getValueText(value)}\n${DELIMITER}`,
  }),
);

const replyProbes = PAYLOAD_VALUES.map((value) =>
  definePayloadScenario({
    label: `${value.label} as the reply`,
    value,
    steps: [{ do: "repeatText", text: value.text, count: String(value.count) }],
  }),
);

function buildPrintSteps(unit: Buffer, count: number): Step[] {
  return [
    { do: "writeBytes", path: UNIT_PATH, base64: unit.toString("base64") },
    { do: "runSilently", command: `cat${` ${UNIT_PATH}`.repeat(count)}` },
  ];
}

const toolOutputProbes = [
  ...PAYLOAD_VALUES.map(({ label, text, count }) => ({
    label: `${label} as a tool output`,
    steps: buildPrintSteps(Buffer.from(text), count),
  })),
  { label: "binary data as a tool output", steps: buildPrintSteps(buildBinaryContent(UNIT_BYTES), 1) },
].map(definePayloadScenario);

const parallelCallProbes = Object.values(BOUNDARY_COUNTS).map((count, index) =>
  defineTaskScenario({
    mode: (["blocking", "background"] as const)[index] ?? "streamed",
    turn: "first",
    ending: "completed",
    payload: {
      label: `${count} parallel tool calls`,
      steps: [{ do: "runInParallel", command: `echo ${CALL_TOKEN}`, count: String(count) }],
    },
  }),
);

/** A server may reject a large request, but only as a client error. */
const acceptedClause = buildScenarioClause<ScenarioResult & { payload: Partial<ValuePayload> }>({
  assert({ task: { createExchange } }) {
    const isLarge = (createExchange.request.body?.length ?? 0) > BOUNDARY_BYTES.pastLineLimit;
    if (isLarge && !createExchange.ok) expect(createExchange).toHaveClientErrorStatus();
    else expect(createExchange).toHaveSuccessStatus();
  },
});

function findCallNumber(text: string | undefined): string | undefined {
  return text?.match(new RegExp(`${CALL_TOKEN} (\\d+)`))?.[1];
}

export default [
  defineCheck({
    id: "T-708",
    title:
      "POST /v1/responses passes edge-case text in `input` to the model unchanged, or returns 4xx if the text is too large",
    isThorough: true,
    uses: buildScenarioUses(promptProbes),
    verifies: {
      "tasks.create": acceptedClause,
      "tasks.input-string-shorthand": buildScenarioClause<ValueResult>({
        appliesTo: ({ task }) => task.status === "completed" && task.outputText.includes(DIGEST_PREFIX),
        skipReason: "the task was rejected, or the model did not reply with the digest of its prompt",
        assert: ({ task, payload }) =>
          expect(task.getField("output")).toMeetCondition(
            task.outputText.includes(computeTextDigest(getValueText(payload.value))),
            `the scripted model to receive all ${payload.value.label} of the input`,
            "a reply with the digest of another text",
          ),
      }),
    },
  }),
  defineCheck({
    id: "T-709",
    title: "Edge-case text in the model's reply appears unchanged in the `output` field of the completed response",
    isThorough: true,
    uses: buildScenarioUses(replyProbes),
    verifies: {
      "tasks.item-message": buildScenarioClause<ValueResult>({
        appliesTo: ({ task }) => task.status === "completed",
        skipReason: "the task did not complete",
        assert({ task, payload }) {
          const expectedText = removeWhitespace(getValueText(payload.value) + SCENARIO_TOKENS.replyEnd);
          const text = removeWhitespace(task.outputText);
          // A harness may add messages of its own.
          expectDigest(
            task.getField("output"),
            computeDigest(expectedText),
            text.includes(expectedText) ? expectedText : text,
          );
        },
      }),
    },
  }),
  defineCheck({
    id: "T-710",
    title:
      "Every tool call gets a function_call_output item, also when the tool prints edge-case text or many calls run in parallel",
    isThorough: true,
    uses: buildScenarioUses([...toolOutputProbes, ...parallelCallProbes]),
    verifies: {
      "tasks.create": acceptedClause,
      "tasks.item-function-call-output": buildScenarioClause({
        appliesTo: ({ task }) => hasEnded(task) && task.status === "completed" && getToolCalls(task).length > 0,
        skipReason: "the task did not complete, or shows no tool call",
        // A harness may shorten or re-encode a tool's output, so only its pairing with the call is fixed.
        assert({ task }) {
          for (const call of getToolCalls(task)) {
            const callNumber = findCallNumber(getCallArguments(call));
            if (!callNumber && !getCallArguments(call).includes(UNIT_PATH)) continue;
            const outputs = getCallResults(task, call).map((result) => result.getField("output"));
            expect(call).toMeetCondition(outputs.length > 0, "a function_call_output with this call's call_id");
            for (const output of callNumber ? outputs : [])
              expect(output).toMeetCondition(
                (findCallNumber(output.string) ?? callNumber) === callNumber,
                `the output of the call with its call_id, which printed ${callNumber}`,
              );
          }
        },
      }),
    },
  }),
];
