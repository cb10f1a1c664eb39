/** The requirements on input requests that need the scripted model or a long wait. */
import { skipWithoutCapability } from "../../src/definition/gates.ts";
import { MULTIBYTE_TEXT } from "../support/boundary-values.ts";
import { defineCheck, defineProbe, expect, TIMEOUTS_MS, throwNotApplicable } from "../support/index.ts";
import { getInputRequests, requireLastQuestion, requireQuestionId } from "../support/tasks/question-helpers.ts";
import { buildAnswerItem, CHOICE_QUESTION, sendAnswerExpectingRejection } from "../support/tasks/question-probes.ts";
import { buildScenarioClause, buildScenarioUses, CELL_PROBES } from "./cells.ts";
import { scriptedModelProbe } from "./scenario.ts";

/** Asks a question and, if it expires within --task-timeout, sends a valid answer after that. */
const expiredAnswerProbe = defineProbe({
  taskCount: 1,
  notApplicableIf: skipWithoutCapability("input_requests"),
  async run(server) {
    const task = await server.runTask({ steps: [{ do: "askUser", arguments: JSON.stringify(CHOICE_QUESTION) }] });
    const [id, question] = [requireQuestionId(task, CHOICE_QUESTION), requireLastQuestion(task)];
    // From two timestamps of the server, whose clock may differ from the local one.
    const lifetimeMs =
      ((question.getField("expires_at").number ?? Number.NaN) - (task.getField("created_at").number ?? 0)) * 1000;
    if (!(lifetimeMs <= server.taskTimeoutMs))
      throwNotApplicable("the question has no expires_at within --task-timeout");
    await server.sleepFor(Math.max(0, lifetimeMs) + TIMEOUTS_MS.timestampSkew);
    const input = [buildAnswerItem(id, question.getField("options.0.id").string ?? "")];
    return server.sendFollowUpExpectingRejection(task.id, { input });
  },
});

/** Two parallel calls of ask_user, and an invalid answer to the last input_request. */
const parallelQuestionsProbe = defineProbe({
  taskCount: 1,
  notApplicableIf: skipWithoutCapability("input_requests"),
  async run(server) {
    const [first, second] = [
      JSON.stringify({ ...CHOICE_QUESTION, prompt: "Which shade?" }),
      JSON.stringify(CHOICE_QUESTION),
    ];
    const questionTask = await server.runTask({ steps: [{ do: "askUserTwice", first, second }] });
    if (getInputRequests(questionTask).length < 2)
      throwNotApplicable("two parallel calls of ask_user gave fewer than 2 input requests");
    const id = requireQuestionId(questionTask, CHOICE_QUESTION);
    return sendAnswerExpectingRejection(server, { questionTask, id }, "purple");
  },
});

const FREE_TEXT_QUESTION = { kind: "free_text", prompt: "What should the title be?" } as const;

const freeTextAnswerProbe = defineProbe({
  taskCount: 2,
  notApplicableIf: skipWithoutCapability("input_requests"),
  async run(server) {
    const task = await server.runTask({ steps: [{ do: "askUser", arguments: JSON.stringify(FREE_TEXT_QUESTION) }] });
    const input = [buildAnswerItem(requireQuestionId(task, FREE_TEXT_QUESTION), `A title, ${MULTIBYTE_TEXT}`)];
    return server.runTask({ previous_response_id: task.id, input }, { requirementId: "tasks.answer-shape" });
  },
});

export default [
  defineCheck({
    id: "T-711",
    title: "An answer that is sent after the question's expires_at returns 410 input_request_expired",
    isThorough: true,
    uses: { answer: expiredAnswerProbe },
    verifies: { "tasks.answer-expired": ({ answer }) => expect(answer).toHaveError(410, "input_request_expired") },
  }),
  defineCheck({
    id: "T-712",
    title: "An input_request has the `kind` that the scripted model passed to ask_user, in every mode and turn",
    isThorough: true,
    uses: { ...buildScenarioUses(CELL_PROBES.input_required), scriptedModel: scriptedModelProbe },
    verifies: {
      "tasks.ask-user-tool": ({ scriptedModel: _, ...results }) =>
        buildScenarioClause({
          appliesTo: ({ task }) => getInputRequests(task).length > 0,
          skipReason: "the output has no input_request",
          assert: ({ task }) => expect(requireLastQuestion(task)).atField("kind").toEqual(CHOICE_QUESTION.kind),
        })(results),
    },
  }),
  defineCheck({
    id: "T-714",
    title: "If a response has several input_request items, the last one is pending",
    isThorough: true,
    uses: { answer: parallelQuestionsProbe },
    verifies: {
      // The server validates an answer only while its question is pending.
      "tasks.ask-last-item": ({ answer }) =>
        expect(answer).toHaveStatusMatching("the last input_request to be the pending one", (status) => status !== 409),
    },
  }),
  defineCheck({
    id: "T-730",
    title: "An input_response with any text is accepted as the answer to a free_text question",
    isThorough: true,
    uses: { answer: freeTextAnswerProbe },
    verifies: { "tasks.answer-shape": ({ answer }) => expect(answer.createExchange).toHaveSuccessStatus() },
  }),
];
