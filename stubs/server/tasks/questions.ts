import { z } from "zod";
import { generateId } from "../../../fixture/ids.ts";
import type { Caller } from "../access/auth.ts";
import { parseToolArguments } from "../agent/tools.ts";
import { ApiError, createInvalidInputError } from "../errors.ts";
import { type JsonObject, parseInput } from "../json.ts";
import { Service } from "../service.ts";
import type { TaskRequest } from "./requests.ts";
import type { Answer, InputRequest, Question, Task, TaskOutcome } from "./types.ts";

const LIFETIME_SECONDS = 24 * 60 * 60;
const SECRET_VARIABLE = "UHP_SECRET_ANSWER";
const REDACTED_PLACEHOLDER = "[redacted]";

const QuestionOption = z.union([
  z.object({ id: z.string(), label: z.string() }),
  z.string().transform((label) => ({ id: label, label })),
]);

const AskUserArguments = z
  .object({
    kind: z.enum(["choice", "confirm", "free_text", "secret"]).default("free_text"),
    prompt: z.string(),
    options: z.array(QuestionOption).min(1).optional(),
  })
  .refine(({ kind, options }) => kind !== "choice" || options, { error: "a choice needs options" });

const AnswerItem = z.object({ input_request_id: z.string(), answer: z.string() });

/** A task can end on a question for the person, and the next task can answer it. */
export class InputRequestService extends Service {
  /** Reads the arguments of the `ask_user` tool. */
  parseInputRequest(json: string): InputRequest {
    return { type: "input_request", ...parseToolArguments(AskUserArguments, json), expires_at: this.computeExpiry() };
  }

  computeExpiry(): number | undefined {
    return this.getNowSeconds() + LIFETIME_SECONDS;
  }

  /** Emits the question as a message, for clients that support only messages, and then as an `input_request` item. */
  async askQuestion(task: Task, request: InputRequest, call: string): Promise<TaskOutcome> {
    const { output, pace } = this.services;
    const id = generateId("inreq_");
    await output.streamMessage(task, pace.streamText(task, request.prompt, false));
    output.addItem(task, { ...request, id, status: "completed" });
    task.session.question = { ...request, id, askedBy: task, call };
    return { status: "incomplete", reason: "input_required" };
  }

  parseAnswer(caller: Caller, request: TaskRequest, items: JsonObject[]): Answer | undefined {
    const [item, secondItem] = items.filter(({ type }) => type === "input_response");
    if (!item) return undefined;
    if (!caller.hasCapability("input_requests"))
      throw createInvalidInputError("This server asks no questions.", "input");
    if (secondItem) throw createInvalidInputError("A task can answer only one question.", "input");
    if (request.branch) throw createInvalidInputError("A branch cannot answer a question.", "branch");
    if (!request.previous_response_id) {
      throw createInvalidInputError("An answer needs previous_response_id.", "previous_response_id");
    }
    return parseInput(AnswerItem, item, ["input", items.indexOf(item)]);
  }

  admitAnswer(task: Task, answer: Answer): void {
    const question = this.requirePendingQuestion(task, answer);
    this.requireUnexpired(question);
    this.requireValidAnswer(question, answer.answer);
    const { prompt, results } = question.askedBy.progress;
    const answerText = question.kind === "secret" ? this.storeSecret(task, answer.answer) : answer.answer;
    task.turn.user ||= answerText;
    task.progress = {
      prompt: `${prompt}\n${task.input.text}`,
      results: new Map(results).set(question.call, this.formatAnswer(question, answerText)),
    };
  }

  requirePendingQuestion({ session: { question }, turn }: Task, answer: Answer): Question {
    if (question?.id === answer.input_request_id && question.askedBy.turn.id === turn.previousId) return question;
    throw new ApiError(409, "input_not_pending", "That question is not waiting for an answer.", { param: "input" });
  }

  requireUnexpired({ expires_at: expiresAt }: Question): void {
    if (expiresAt === undefined || this.getNowSeconds() <= expiresAt) return;
    throw new ApiError(410, "input_request_expired", "That question has expired.", { param: "input" });
  }

  requireValidAnswer({ kind, options }: Question, answer: string): void {
    if (kind === "free_text" || kind === "secret") return;
    const allowedAnswers = options?.map(({ id }) => id) ?? ["yes", "no"];
    if (allowedAnswers.includes(answer)) return;
    throw new ApiError(422, "input_response_invalid", "The answer is not one of the question's options.", {
      param: "input",
      detail: { allowed: allowedAnswers },
    });
  }

  /** The tool result for the agent: the question's prompt, followed by the answer. */
  formatAnswer({ prompt, options }: Question, answer: string): string {
    const label = options?.find(({ id }) => id === answer)?.label;
    return `${prompt}\n${label && label !== answer ? `${answer} (${label})` : answer}`;
  }

  /** Stores `secret` in an environment variable, redacts it from the input items, and returns a reference to it. */
  storeSecret({ variables, turn }: Task, secret: string): string {
    variables.set(SECRET_VARIABLE, secret);
    turn.inputItems = turn.inputItems.map((item) =>
      item.type === "input_response" ? { ...item, answer: REDACTED_PLACEHOLDER } : item,
    );
    return `The answer is in the environment variable ${SECRET_VARIABLE}.`;
  }

  /** Takes the task's secret out of a tool's result. */
  redactSecret(task: Task, text: string): string {
    const secret = task.variables.get(SECRET_VARIABLE);
    return secret ? text.replaceAll(secret, REDACTED_PLACEHOLDER) : text;
  }

  /** An accepted task either answers the pending question or voids it. */
  clearPendingQuestion(task: Task): void {
    const { question } = task.session;
    if (question && !task.input.answer) task.turn.metadata.voided_input_requests = [question.id];
    task.session.question = undefined;
  }
}
