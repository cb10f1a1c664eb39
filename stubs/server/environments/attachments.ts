import { z } from "zod";
import type { Caller } from "../access/auth.ts";
import type { Extension } from "../extension.ts";
import { WORKING_DIRECTORY } from "../files/workspace.ts";
import type { Harness, HarnessConfig, HarnessWrite } from "../harnesses/types.ts";
import { type JsonObject, parseInput } from "../json.ts";
import { Service } from "../service.ts";
import type { Session } from "../sessions/types.ts";
import type { Task } from "../tasks/types.ts";
import { createNotReadyError } from "./errors.ts";
import type { Build, Environment } from "./types.ts";

const EnvironmentIdSchema = z.string().nullish();

/** Resolves the environment that a harness or task references, and mounts it into the task. */
export class EnvironmentAttachmentService extends Service implements Extension {
  getHarnessFields(caller: Caller): string[] {
    return caller.hasCapability("environments") ? ["environment"] : [];
  }

  configureHarness(config: HarnessConfig, write: HarnessWrite): void {
    if (write.caller.hasCapability("environments")) config.environment = this.resolveHarnessEnvironmentId(write);
  }

  resolveHarnessEnvironmentId({ caller, body }: HarnessWrite): string {
    const id = parseInput(EnvironmentIdSchema, body.environment, ["environment"]);
    return id ? this.services.environments.getEnvironment(caller, id, "environment").id : "";
  }

  describeHarness(harness: Harness, caller: Caller): JsonObject {
    return caller.hasCapability("environments") ? { environment: harness.config.environment ?? "" } : {};
  }

  listAttachedHarnesses(caller: Caller, environment: Environment): JsonObject[] {
    return this.services.harnesses
      .listHarnesses(caller)
      .filter(({ config }) => config.environment === environment.id)
      .map(({ id, base, config }) => ({ id, name: config.name, base }));
  }

  describeSession(session: Session): JsonObject {
    return { environment: session.turns.findLast((turn) => turn.environment)?.environment?.id };
  }

  admitTask(task: Task): void {
    const environment = this.resolveTaskEnvironment(task);
    if (!environment) return;
    const build = this.findPinnedVersion(task.session, environment) ?? this.requireActiveVersion(environment);
    this.mountEnvironment(task, environment, build);
    this.setVariables(task, environment);
    task.guidance.push(...this.buildInstructions(environment));
    this.recordEnvironment(task, environment, build);
  }

  resolveTaskEnvironment(task: Task): Environment | undefined {
    const requestedEnvironmentId = this.getRequestedEnvironmentId(task);
    const id = requestedEnvironmentId || task.harness.config.environment;
    if (!id) return undefined;
    return this.services.environments.getEnvironment(
      task.caller,
      id,
      requestedEnvironmentId ? "metadata.environment" : undefined,
    );
  }

  getRequestedEnvironmentId({ caller, request }: Task): string {
    if (!caller.hasCapability("environments")) return "";
    return parseInput(EnvironmentIdSchema, request.metadata?.environment, ["metadata", "environment"]) ?? "";
  }

  /** A session is pinned to the version that it first read. */
  findPinnedVersion({ turns }: Session, { id, builds }: Environment): Build | undefined {
    const pinnedEnvironment = turns.find((turn) => turn.environment?.id === id)?.environment;
    return builds.find((build) => build.version === pinnedEnvironment?.version);
  }

  requireActiveVersion({ active }: Environment): Build {
    if (!active) throw createNotReadyError("The environment has no active version, so build it first.");
    return active;
  }

  mountEnvironment(task: Task, environment: Environment, build: Build): void {
    task.mounts.set(this.services.environments.getMountPath(environment), build.files);
  }

  setVariables({ variables }: Task, environment: Environment): void {
    const mountPath = this.services.environments.getMountPath(environment);
    variables.set("PROJECT_ROOT", mountPath);
    variables.set("PATH", `${mountPath}/.venv/bin:${mountPath}/node_modules/.bin:${mountPath}/apt/usr/bin:/usr/bin`);
    variables.set("LD_LIBRARY_PATH", `${mountPath}/apt/usr/lib`);
    variables.set("PYTHONPATH", mountPath);
    variables.set("NODE_PATH", `${mountPath}/node_modules`);
  }

  buildInstructions(environment: Environment): string[] {
    const { entry } = environment.settings;
    return [
      `The project is at ${this.services.environments.getMountPath(environment)}.`,
      `It is read-only and shared, and its dependencies are installed. Write to ${WORKING_DIRECTORY}.`,
      ...(entry ? [`It is run with: ${entry}`] : []),
    ];
  }

  recordEnvironment({ turn }: Task, { id }: Environment, { version }: Build): void {
    turn.environment = { id, version };
    turn.metadata.environment = id;
  }
}
