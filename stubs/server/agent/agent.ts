import { type Action, interpretTurn } from "../../../fixture/script/interpreter.ts";
import { MALFORMED_ARGUMENTS, type ModelFault, PARTIAL_REPLY, STALL_MS } from "../../../src/common/scripted-model.ts";
import { buildHarnessError, ToolError } from "../errors.ts";
import type { Harness } from "../harnesses/types.ts";
import { Service } from "../service.ts";
import type { TaskRequest } from "../tasks/requests.ts";
import type { InputRequest, Task, TaskInput, TaskOutcome } from "../tasks/types.ts";
import { ASK_USER, type ToolCall } from "./tools.ts";

const MAX_STEPS_OUTCOME: TaskOutcome = { status: "incomplete", reason: "max_steps" };

function getCallKey({ name, json }: ToolCall): string {
  return `${name} ${json}`;
}

/** The scripted agent. It executes the prompt's steps with the task's tools. */
export class AgentService extends Service {
  buildInstructions(harness: Harness, request: TaskRequest, input: TaskInput): string[] {
    return [harness.config.systemPrompt, request.instructions ?? "", ...input.guidance].filter(Boolean);
  }

  /** The conversation so far, oldest first. Assistant replies are included only for imported turns. */
  getHistory({ session, turn }: Task): string[] {
    return session.turns
      .filter((earlierTurn) => earlierTurn !== turn)
      .flatMap((earlierTurn) => [
        earlierTurn.user,
        (earlierTurn.imported && this.services.turns.getReplyText(earlierTurn)) || "",
      ])
      .filter(Boolean);
  }

  createScript(task: Task): Generator<Action, void, string> {
    return interpretTurn({
      prompt: task.progress.prompt,
      guidance: task.guidance.join("\n"),
      history: this.getHistory(task),
    });
  }

  /** Runs the turn and returns its outcome. Throwing fails the task. */
  async runTurn(task: Task): Promise<TaskOutcome> {
    const { tools, budgets, questions } = this.services;
    await this.emitReasoning(task);
    const previousResults = new Map(task.progress.results);
    const script = this.createScript(task);
    for (let nextStep = script.next(), result = ""; !nextStep.done; nextStep = script.next(result)) {
      const action = nextStep.value;
      if (action.do === "reply") {
        await this.emitReply(task, action.text, action.slowly);
        continue;
      }
      if (action.do === "fault" || action.do === "callInParallel") {
        const outcome = await (action.do === "fault"
          ? this.handleModelFault(task, action.fault, action.count)
          : this.runParallelStep(
              task,
              action.actions.map((toolAction) => tools.buildToolCall(toolAction)),
            ));
        if (outcome) return outcome;
        continue;
      }
      const call = tools.buildToolCall(action);
      const key = getCallKey(call);
      const cachedResult = previousResults.get(key);
      if (cachedResult === undefined) {
        if (!budgets.allowsStep(task)) return MAX_STEPS_OUTCOME;
        const question = this.parseInputRequest(task, call);
        if (question) return questions.askQuestion(task, question, key);
      }
      result = cachedResult ?? (await this.runToolStep(task, call));
      task.progress.results.set(key, result);
    }
    return { status: "completed" };
  }

  /** Returns the outcome if the fault ends the turn. This agent retries no request, whatever the fault's `count`. */
  async handleModelFault(task: Task, fault: ModelFault, count: number): Promise<TaskOutcome | undefined> {
    const { output, pace, budgets } = this.services;
    if (count === 0) return undefined;
    switch (fault) {
      case "stall":
        await pace.delayTask(task, STALL_MS * count);
        return undefined;
      case "malformedArguments":
        if (!budgets.allowsStep(task)) return MAX_STEPS_OUTCOME;
        await this.runToolStep(task, { name: "shell", json: MALFORMED_ARGUMENTS });
        return undefined;
      case "outputLimit":
        await output.streamMessage(task, [PARTIAL_REPLY], { isUnfinished: true });
        return { status: "incomplete", reason: "max_output_tokens" };
      case "cutStream":
        await output.streamMessage(task, [PARTIAL_REPLY], { isUnfinished: true });
        return this.buildProviderFailure(fault);
      default:
        return this.buildProviderFailure(fault);
    }
  }

  buildProviderFailure(fault: ModelFault): TaskOutcome {
    const message = fault === "cutStream" ? "The model's stream ended early." : "The model provider returned an error.";
    return { status: "failed", error: buildHarnessError("provider_error", message) };
  }

  /** One step of several calls: all of the calls, then their results. Of several questions, the last is pending. */
  async runParallelStep(task: Task, toolCalls: ToolCall[]): Promise<TaskOutcome | undefined> {
    const { output, pace, tools, budgets, questions } = this.services;
    // The results hold the answer to a question that an earlier task asked.
    if (toolCalls.some((call) => call.name === ASK_USER && task.progress.results.has(getCallKey(call))))
      return undefined;
    if (!budgets.allowsStep(task)) return MAX_STEPS_OUTCOME;
    let outcome: TaskOutcome | undefined;
    for (const call of toolCalls) {
      const question = this.parseInputRequest(task, call);
      if (question) outcome = await questions.askQuestion(task, question, getCallKey(call));
    }
    if (outcome) return outcome;
    task.stepCount++;
    const calls = toolCalls.map((call) => ({ call, callId: output.addToolCall(task, call.name, call.json) }));
    await pace.delayStep(task);
    for (const { call, callId } of calls)
      output.addToolResult(task, callId, questions.redactSecret(task, await tools.callTool(task, call)));
    return undefined;
  }

  async emitReasoning(task: Task): Promise<void> {
    await this.services.pace.delayStep(task);
    this.services.output.addReasoning(task, "Working out what the task asks for.");
  }

  /**
   * A valid `ask_user` call ends the turn. An invalid one is passed to the tool, which returns the validation error.
   */
  parseInputRequest(task: Task, { name, json }: ToolCall): InputRequest | undefined {
    const { tools, questions } = this.services;
    if (name !== ASK_USER || !tools.findTool(task, name)) return undefined;
    try {
      return questions.parseInputRequest(json);
    } catch (error) {
      if (error instanceof ToolError) return undefined;
      throw error;
    }
  }

  /** One step: a tool call and its result. */
  async runToolStep(task: Task, call: ToolCall): Promise<string> {
    const { output, pace, tools, questions } = this.services;
    task.stepCount++;
    const callId = output.addToolCall(task, call.name, call.json);
    await pace.delayStep(task);
    const result = questions.redactSecret(task, await tools.callTool(task, call));
    output.addToolResult(task, callId, result);
    return result;
  }

  emitReply(task: Task, text: string, slowly: boolean): Promise<void> {
    return this.services.output.streamMessage(task, this.services.pace.streamText(task, text, slowly));
  }
}
