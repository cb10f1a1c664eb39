import { once } from "node:events";
import type { Caller } from "../access/auth.ts";
import type { Harness, McpServer } from "../harnesses/types.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { Session, Turn } from "../sessions/types.ts";
import type { TaskRequest } from "./requests.ts";
import type { Task, TaskInput } from "./types.ts";

/**
 * Accepts or rejects a task. Admission is synchronous, so two requests cannot both find a session idle.
 * Nothing is stored before `acceptTask`, so a rejected request has no side effects.
 */
export class TaskService extends Service {
  startTask(caller: Caller, body: JsonObject): Task {
    const { requests, inputs, runner } = this.services;
    const request = requests.parseRequest(caller, body);
    const task = this.buildTask(caller, request, inputs.parseTaskInput(caller, request));
    this.admitTask(task);
    this.acceptTask(task);
    runner.startTask(task);
    return task;
  }

  buildTask(caller: Caller, request: TaskRequest, input: TaskInput): Task {
    const { models, turns, skills, agent } = this.services;
    const previousTurn = this.findPreviousTurn(caller, request);
    const harness = this.resolveHarness(caller, request, previousTurn);
    const session = this.resolveSession(caller, request, harness, previousTurn);
    const { model, metadata } = models.selectModel(harness, request.model ?? undefined);
    const turn = turns.buildTurn(session, {
      model,
      user: input.text,
      inputItems: input.items,
      previousId: previousTurn?.id ?? null,
      store: request.store ?? true,
      metadata: { ...metadata, ...this.buildMetadata(request) },
    });
    return {
      caller,
      request,
      input,
      harness,
      session,
      turn,
      guidance: agent.buildInstructions(harness, request, input),
      skills: skills.listEnabledSkills(harness),
      mcpServers: this.listEnabledMcpServers(harness),
      mounts: new Map(),
      variables: new Map(),
      tools: new Map(),
      progress: { prompt: input.text, results: new Map() },
      stepCount: 0,
      startedAt: this.getNowMs(),
      events: [],
      listeners: new Set(),
      ended: new AbortController(),
    };
  }

  findPreviousTurn(caller: Caller, { previous_response_id: id }: TaskRequest): Turn | undefined {
    if (id === undefined || id === null) return undefined;
    return this.services.responses.getTurn(caller, id, "previous_response_id");
  }

  resolveHarness(caller: Caller, request: TaskRequest, previous: Turn | undefined): Harness {
    const { harnesses, sessions } = this.services;
    const id = request.metadata?.harness_id;
    if (!id)
      return previous ? harnesses.getHarness(caller, previous.session.harness.id) : harnesses.getDefaultHarness(caller);
    const requestedHarness = harnesses.getHarness(caller, id, "metadata.harness_id");
    if (previous) sessions.requireSameHarness(previous.session, requestedHarness);
    return requestedHarness;
  }

  resolveSession(caller: Caller, request: TaskRequest, harness: Harness, previous: Turn | undefined): Session {
    if (!previous) return this.services.sessions.buildSession(caller, harness);
    return request.branch ? this.services.branches.buildBranchSession(caller, previous) : previous.session;
  }

  buildMetadata(request: TaskRequest): JsonObject {
    return {
      ...(request.ignoredFields.length > 0 && { ignored_fields: request.ignoredFields }),
      ...(request.branch && { branched_from: request.previous_response_id }),
    };
  }

  listEnabledMcpServers(harness: Harness): McpServer[] {
    return harness.config.mcpServers.filter((server) => server.enabled);
  }

  /** The last step that may reject the task. */
  admitTask(task: Task): void {
    const { questions, resumes, sessions, limits, extensions } = this.services;
    if (task.input.answer) questions.admitAnswer(task, task.input.answer);
    if (task.input.isResume) resumes.admitResume(task);
    sessions.requireIdle(task.session);
    limits.requireTaskCapacity(task.caller);
    for (const extension of extensions) extension.admitTask?.(task);
  }

  acceptTask(task: Task): void {
    const { history, sessions, responses, questions, resumes, workspace } = this.services;
    const { session, turn } = task;
    if (history.shouldImportHistory(task)) history.importHistory(task);
    if (!sessions.byId.has(session.id)) sessions.addSession(session);
    questions.clearPendingQuestion(task);
    resumes.clearInterruptedTask(task);
    for (const file of task.input.files) workspace.storeInputFile(session, file);
    session.turns.push(turn);
    session.updatedAt = turn.createdAt;
    responses.addTurn(turn);
  }

  /** Resolves once the task has ended. */
  async waitForTask({ ended: { signal } }: Task): Promise<void> {
    if (!signal.aborted) await once(signal, "abort");
  }

  cancelTask(task: Task): void {
    this.services.runner.finishTask(task, { status: "cancelled" });
  }
}
