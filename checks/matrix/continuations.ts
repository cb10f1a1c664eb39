import { formatPrompt } from "../../src/common/prompt.ts";
import { skipWithoutHarnessCreation } from "../../src/definition/gates.ts";
import { TASK_MODES } from "../../src/traffic/task-cells.ts";
import { hasOutputText } from "../../src/traffic/tool-calls.ts";
import { CONTROL_QUESTION, reportsMissingValue } from "../support/agent-reply.ts";
import { wasFileMissing, wasFileWritten } from "../support/files/write-evidence.ts";
import { createHarnessIfAllowed } from "../support/harnesses/writes.ts";
import { createNonce, defineCheck, defineProbe, expect } from "../support/index.ts";
import { buildScenarioClause, buildScenarioUses, CELL_PROBES } from "./cells.ts";
import { FAULT_PROBES } from "./model-faults.ts";
import {
  defineFollowUp,
  defineTaskScenario,
  type FollowUpResult,
  type Payload,
  SCENARIO_TOKENS,
  WORK_FILE,
} from "./scenario.ts";

const [PASSPHRASE, NO_PASSPHRASE] = [createNonce(), createNonce()];

const systemPromptHarnessProbe = defineProbe({
  notApplicableIf: (target) => skipWithoutHarnessCreation(target) && "class full is required to create a harness",
  run(server) {
    const system_prompt = formatPrompt({ do: "givePassphrase", word: PASSPHRASE });
    return createHarnessIfAllowed(server, "matrix", { system_prompt }, "harnesses.create-field-mapping");
  },
});

/** The first turn does not ask for the passphrase, so no earlier reply holds it. */
const PASSPHRASE_PAYLOAD: Payload = {
  label: "a system prompt",
  steps: [...CONTROL_QUESTION, { do: "tellPassphrase", otherwise: NO_PASSPHRASE }],
  needsScriptedModel: false,
};

export default [
  defineCheck({
    id: "C-700",
    title:
      "However a blocking, streamed or background task ends, the next task in its session still has the session's files and conversation",
    isThorough: true,
    uses: buildScenarioUses([...Object.values(CELL_PROBES).flat(), ...FAULT_PROBES].map(defineFollowUp)),
    verifies: {
      "sessions.continue": buildScenarioClause<FollowUpResult>({
        assert: ({ followUp }) => expect(followUp.createExchange).toHaveSuccessStatus(),
      }),
      "sessions.continue-same-files": buildScenarioClause<FollowUpResult>({
        appliesTo: ({ task, followUp }) =>
          wasFileWritten(task, WORK_FILE) &&
          (hasOutputText(followUp, WORK_FILE.token) || wasFileMissing(followUp, WORK_FILE)),
        skipReason: "no tool call shows that the file was written, or that the next turn read it",
        assert: ({ followUp }) =>
          expect(followUp.getField("output")).toMeetCondition(
            hasOutputText(followUp, WORK_FILE.token),
            `the content of ${WORK_FILE.name}, which the previous task wrote`,
            "a tool result that says that the file does not exist",
          ),
      }),
      // The fact is from a completed turn: the prompt of a stopped turn may never have reached the agent.
      "sessions.continue-context": buildScenarioClause<FollowUpResult>({
        appliesTo: ({ turn, followUp }) =>
          turn === "continued" &&
          (followUp.outputText.includes(SCENARIO_TOKENS.fact) || reportsMissingValue(followUp, SCENARIO_TOKENS.noFact)),
        skipReason: "the session has no earlier completed turn, or the agent did not answer the question",
        assert: ({ followUp }) =>
          expect(followUp.deriveValue("reply", followUp.outputText)).toContain(SCENARIO_TOKENS.fact),
      }),
    },
  }),
  defineCheck({
    id: "F-700",
    title:
      "A harness's systemPrompt also applies to a blocking, streamed or background task sent with previous_response_id",
    isThorough: true,
    uses: buildScenarioUses(
      TASK_MODES.map((mode) =>
        defineTaskScenario({
          mode,
          turn: "continued",
          ending: "completed",
          payload: PASSPHRASE_PAYLOAD,
          harness: systemPromptHarnessProbe,
        }),
      ),
    ),
    verifies: {
      "harnesses.system-prompt-applied": buildScenarioClause({
        appliesTo: ({ task }) => task.outputText.includes(PASSPHRASE) || reportsMissingValue(task, NO_PASSPHRASE),
        skipReason: "the agent did not answer the question for its passphrase",
        assert: ({ task }) => expect(task.deriveValue("reply", task.outputText)).toContain(PASSPHRASE),
      }),
    },
  }),
];
