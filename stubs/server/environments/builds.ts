import { sleep } from "../../../src/common/clock.ts";
import type { Caller } from "../access/auth.ts";
import { ApiError } from "../errors.ts";
import type { Extension } from "../extension.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import { BuildError, createNotReadyError } from "./errors.ts";
import { PACKAGE_MANAGERS } from "./packages.ts";
import { SETUP_SCRIPT } from "./setup.ts";
import { computeTotalSize } from "./sources.ts";
import type { Build, Environment } from "./types.ts";

interface BuildStage {
  name: string;
  run?(): void | Promise<void>;
}

const INSTALL_STAGES = { pip: "python packages", npm: "node packages", apt: "system packages" };
const DEPENDENCY_DIRECTORY = /(^|\/)(node_modules|\.venv)\//;
const BUILD_TIMEOUT_MS = 30 * 60_000;
const MAX_LOG_LENGTH = 64 * 1024;

/** Simulated builds, and the versions that they make. */
export class BuildService extends Service implements Extension {
  private readonly running = new Set<Build>();

  startBuild(caller: Caller, environment: Environment): Build {
    this.requireIdle(environment);
    const build: Build = {
      version: this.getNextVersion(environment),
      status: "building",
      startedAt: this.getNowSeconds(),
      finishedAt: null,
      stage: "",
      log: "",
      error: "",
      settings: environment.settings,
      packages: [],
      files: this.snapshotSource(environment),
      ended: new AbortController(),
    };
    environment.builds.push(build);
    void this.runBuild(caller, environment, build);
    return build;
  }

  requireIdle({ builds }: Environment): void {
    if (!builds.some((build) => build.status === "building")) return;
    throw new ApiError(409, "environment_busy", "A build of the environment is running.");
  }

  getNextVersion({ builds }: Environment): number {
    return (builds.at(-1)?.version ?? 0) + 1;
  }

  snapshotSource(environment: Environment): Map<string, Uint8Array> {
    return new Map([...this.services.sources.getFiles(environment)].filter(([path]) => this.shouldCopyPath(path)));
  }

  /** Dependency directories in the source are not copied: a session gets only what the build installs. */
  shouldCopyPath(path: string): boolean {
    return !DEPENDENCY_DIRECTORY.test(path);
  }

  planStages(caller: Caller, build: Build): BuildStage[] {
    const { toolchain, setup } = this.services;
    const installStages = PACKAGE_MANAGERS.filter((manager) => toolchain.isManagerNeeded(build, manager)).map(
      (manager) => ({
        name: INSTALL_STAGES[manager],
        run: () => toolchain.installPackages(build, manager),
      }),
    );
    const scriptStages = build.files.has(SETUP_SCRIPT)
      ? [{ name: SETUP_SCRIPT, run: () => setup.runSetupScript(caller, build) }]
      : [];
    return [{ name: "copying files" }, ...installStages, ...scriptStages, { name: "finishing" }];
  }

  /** A build of a few stages takes about as long as a task. */
  getStageMs(): number {
    return this.services.options.taskMs / 4;
  }

  async runBuild(caller: Caller, environment: Environment, build: Build): Promise<void> {
    const { options, faults, environments } = this.services;
    const cancelTimeout = options.clock.schedule(BUILD_TIMEOUT_MS, () =>
      build.ended.abort(new BuildError("The build timed out")),
    );
    this.running.add(build);
    try {
      for (const stage of this.planStages(caller, build)) await this.runStage(build, stage);
      this.completeBuild(environment, build);
    } catch (cause) {
      this.failBuild(
        environment,
        build,
        cause instanceof BuildError ? cause.message : `Fault ${faults.recordError(cause)}`,
      );
    }
    cancelTimeout();
    this.running.delete(build);
    build.stage = "";
    build.finishedAt = this.getNowSeconds();
    environments.updateTimestamp(environment);
  }

  async runStage(build: Build, stage: BuildStage): Promise<void> {
    build.stage = stage.name;
    this.appendLog(build, `== ${stage.name}\n`);
    await sleep(this.services.options.clock, this.getStageMs(), build.ended.signal);
    build.ended.signal.throwIfAborted();
    await stage.run?.();
  }

  /** Only the end of a long log is kept. */
  appendLog(build: Build, text: string): void {
    build.log = (build.log + text).slice(-MAX_LOG_LENGTH);
  }

  completeBuild(environment: Environment, build: Build): void {
    build.status = "ready";
    environment.active = build;
  }

  failBuild(_environment: Environment, build: Build, reason: string): void {
    build.status = "failed";
    build.error = reason;
    this.appendLog(build, `${reason}\n`);
  }

  getBuild({ builds }: Environment, version: string): Build {
    const build = findBuild(builds, version);
    if (!build) throw new ApiError(404, "reference_build_not_found", "The environment has no such build.");
    return build;
  }

  activateVersion(environment: Environment, version: string): void {
    environment.active = this.requireReadyBuild(environment, version);
    this.services.environments.updateTimestamp(environment);
  }

  /** An unknown version gets the same error as an unfinished one. */
  requireReadyBuild({ builds }: Environment, version: string): Build {
    const build = findBuild(builds, version);
    if (build?.status !== "ready") throw createNotReadyError("Only a version whose build succeeded can be activated.");
    return build;
  }

  serializeSummaries({ builds }: Environment): JsonObject[] {
    return builds.map((build) => this.serializeSummary(build));
  }

  serializeSummary({ version, status, stage, error, startedAt, finishedAt, files, packages }: Build): JsonObject {
    const { count, bytes } = computeTotalSize(files.values());
    const timestamps = { started_at: startedAt, finished_at: finishedAt };
    return { version, status, stage, error, ...timestamps, files: count, bytes, packages: packages.length };
  }

  serializeBuild({ id }: Environment, build: Build): JsonObject {
    return {
      id,
      object: "environment.build",
      ...this.serializeSummary(build),
      log: build.log,
      packages: build.packages,
    };
  }

  close(): void {
    for (const build of this.running) build.ended.abort(new BuildError("The server stopped"));
  }
}

function findBuild(builds: Build[], version: string): Build | undefined {
  return builds.find((build) => String(build.version) === version);
}
