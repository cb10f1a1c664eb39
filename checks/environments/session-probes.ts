/** Four tasks in two sequences: two sessions on the rolled-back project, and two turns on the scripted build. */

import { posix } from "node:path";
import { CONTROL_QUESTION } from "../support/agent-reply.ts";
import { attachedHarnessProbe, otherHarnessProbe } from "../support/environments/attach-probes.ts";
import {
  activateVersion,
  buildFailingScript,
  isRunning,
  startBuild,
  waitForBuild,
} from "../support/environments/build-helpers.ts";
import {
  DEPENDENCY_DIRECTORY_FILES,
  ENTRY_METACHARACTERS,
  ENTRY_PREFIX,
  recoveredBuildProbe,
} from "../support/environments/build-probes.ts";
import { otherEnvironmentBuildProbe, rollbackProbe, SPARE_FILE, VERSION_FILE } from "../support/environments/probes.ts";
import {
  buildLabelledCommand,
  buildRunCommandStep,
  findCommandOutput,
  getPathLines,
} from "../support/environments/shell-output.ts";
import { putFiles } from "../support/environments/source-files.ts";
import { isShellSafePath, requireMountPath, requireMountSupport } from "../support/environments/test-environment.ts";
import {
  createNonce,
  defineProbe,
  type Exchange,
  encodePath,
  hasTerminalStatus,
  requireSuccess,
  type StreamEvent,
  type TargetClient,
  type TaskFields,
  type TaskHandle,
} from "../support/index.ts";
import { fetchSession } from "../support/sessions/transcript.ts";
import { buildSleepCommand } from "../support/sleep-command.ts";

export const NOTE_FILE = "note.txt";
/** A different name, so that it cannot overwrite `NOTE_FILE` on a server whose sessions share a directory. */
const PERSISTED_NOTE_FILE = "kept.txt";
/** The tokens that the agent replies with if its instructions lack the mount path or a part of `entry`. */
export const MISSING_INSTRUCTION_TOKENS = {
  mount: "no-project-path",
  entry: "no-start-command",
  entryArgument: "no-such-argument",
};

/** Reads a file that is expected to be missing. The error message would only cost tokens. */
function buildQuietReadCommand(path: string): string {
  return `cat ${path} 2>/dev/null`;
}

export async function startEnvironmentTask(
  server: TargetClient,
  requirementId: string,
  fields: TaskFields,
): Promise<TaskHandle> {
  const taskHandle = await server.tryStartTask({ stream: true, ...fields });
  requireSuccess(requireMountSupport(taskHandle.task.createExchange), requirementId);
  return taskHandle;
}

/** A task on a harness with the project attached. It reads the project, writes a note, and tries to modify it. */
export const mountedTaskProbe = defineProbe({
  taskCount: 1,
  reads: { harness: attachedHarnessProbe },
  changes: { rollback: rollbackProbe },
  async run(server, { harness, rollback: { environment, first, activateExchange } }) {
    requireSuccess(activateExchange, "environments.activate");
    const [mount, note, writeToken] = [requireMountPath(environment), createNonce(), createNonce()];
    const steps = [
      buildRunCommandStep({
        data: `cat ${mount}/${VERSION_FILE}`,
        place: "pwd",
        note: `echo ${note} > ${NOTE_FILE}; cat ${NOTE_FILE}`,
      }),
      buildRunCommandStep({ create: `echo ${writeToken} > ${mount}/${NOTE_FILE}; cat ${mount}/${NOTE_FILE}` }),
      buildRunCommandStep({
        change: `echo ${writeToken} >> ${mount}/${SPARE_FILE}; cat ${mount}/${SPARE_FILE}`,
        remove: `unlink ${mount}/${SPARE_FILE}; cat ${mount}/${SPARE_FILE}`,
      }),
    ];
    const taskHandle = await startEnvironmentTask(server, "environments.harness-default", {
      steps,
      metadata: { harness_id: harness.id },
    });
    const task = await taskHandle.waitForTerminalStatus();
    return { task, harness, environment, token: first.token, note, writeToken };
  },
});

export const mountedSessionProbe = defineProbe({
  reads: { mounted: mountedTaskProbe },
  async run(server, { mounted: { task } }) {
    const filesPath = encodePath`/v1/sessions/${task.sessionId}/files`;
    const session = await fetchSession(server, task);
    const hasNote = (list: Exchange): boolean => !list.ok || list.text.includes(NOTE_FILE);
    const files = server.target.capabilities.has("files_output")
      ? await server.pollUntil(filesPath, hasNote)
      : undefined;
    return { session, files };
  },
});

/** A second session, started after a source edit and during a build. Both try to read the first session's note. */
export const secondSessionTaskProbe = defineProbe({
  bypassQueue: true,
  taskCount: 1,
  changes: { mounted: mountedTaskProbe },
  async run(server, { mounted: { task: earlier, harness, environment } }) {
    const mountPath = requireMountPath(environment);
    const [firstWorkingDirectory = ""] = getPathLines(findCommandOutput(earlier, "place")?.string ?? "");
    const crossSessionRead = isShellSafePath(firstWorkingDirectory)
      ? { neighbour: `cat ${firstWorkingDirectory}/${NOTE_FILE}` }
      : undefined;
    const editToken = createNonce();
    await putFiles(server, environment, {
      [VERSION_FILE]: editToken,
      "setup.sh": buildFailingScript(server, buildLabelledCommand({ ...crossSessionRead })),
    });
    const startedBuild = await startBuild(server, environment);
    const steps = [
      buildRunCommandStep({
        data: `cat ${mountPath}/${VERSION_FILE}`,
        spare: `cat ${mountPath}/${SPARE_FILE}`,
        left: buildQuietReadCommand(`${mountPath}/${NOTE_FILE}`),
        ...crossSessionRead,
      }),
    ];
    const taskHandle = await server.tryStartTask({ steps, stream: true, metadata: { harness_id: harness.id } });
    const wasBuilding = isRunning(await server.get(startedBuild.recordPath));
    const [task, build] = await Promise.all([taskHandle.waitForTerminalStatus(), waitForBuild(server, startedBuild)]);
    return { task, build, wasBuilding, editToken };
  },
});

/** A task that overrides its harness's environment. The override is rolled back between two reads of one file. */
export const environmentOverrideTaskProbe = defineProbe({
  bypassQueue: true,
  taskCount: 1,
  reads: { harness: otherHarnessProbe, other: otherEnvironmentBuildProbe },
  changes: { build: recoveredBuildProbe },
  async run(server, { harness, other, build }) {
    const [mount, otherMount, note] = [
      requireMountPath(build.environment),
      requireMountPath(other.environment),
      createNonce(),
    ];
    const readVersionCommand = `cat ${mount}/${VERSION_FILE}`;
    const buildDependencyReadCommand = (names: string[]): string =>
      names.map((name) => buildQuietReadCommand(`${mount}/${name}`)).join("; ");
    const steps = [
      buildRunCommandStep({
        before: readVersionCommand,
        note: `echo ${note} > ${PERSISTED_NOTE_FILE}; cat ${PERSISTED_NOTE_FILE}`,
      }),
      buildRunCommandStep({
        put: buildDependencyReadCommand(DEPENDENCY_DIRECTORY_FILES.put),
        imported: buildDependencyReadCommand(DEPENDENCY_DIRECTORY_FILES.imported),
        other: buildQuietReadCommand(`${otherMount}/${VERSION_FILE}`),
        // The glob matches only the test environment, so that no other environment's name can appear in a report.
        listing: `ls -d ${otherMount.slice(0, -1)}*`,
      }),
      buildRunCommandStep({ after: `${buildSleepCommand(server)}; ${readVersionCommand}` }),
    ];
    const metadata = { harness_id: harness.id, environment: build.environment.id };
    const taskHandle = await startEnvironmentTask(server, "environments.task-override", { steps, metadata });
    const buildHasOutputPredicate = (label: string) => (event: StreamEvent) =>
      event.getField("item.output").string?.includes(`end-${label}:`) === true;
    await taskHandle.waitForEvent(buildHasOutputPredicate("before"));
    const activateExchange = await activateVersion(server, build.environment, build.first.version);
    const task = await taskHandle.waitForTerminalStatus();
    const lastRead = task.events.find(buildHasOutputPredicate("after"));
    const wasRolledBackDuringTask =
      activateExchange.ok && lastRead !== undefined && lastRead.arrivedAt > activateExchange.endedAt;
    return {
      task,
      build,
      other,
      note,
      metadata,
      activateExchange,
      wasRolledBackDuringTask,
      harness: await server.get(harness.path),
    };
  },
});

export const storedOverrideProbe = defineProbe({
  reads: { override: environmentOverrideTaskProbe },
  async run(server, { override: { task } }) {
    const response = await server.pollUntil(encodePath`/v1/responses/${task.id}`, hasTerminalStatus);
    return { response, session: await fetchSession(server, task) };
  },
});

export const continuedTurnProbe = defineProbe({
  taskCount: 1,
  changes: { first: environmentOverrideTaskProbe },
  run(server, { first: { task, build, metadata } }) {
    const mountPath = requireMountPath(build.environment);
    return server.runTask(
      {
        previous_response_id: task.id,
        metadata,
        steps: [
          buildRunCommandStep({ data: `cat ${mountPath}/${VERSION_FILE}`, note: `cat ${PERSISTED_NOTE_FILE}` }),
          ...CONTROL_QUESTION,
          { do: "quoteInstructions", text: posix.basename(mountPath), otherwise: MISSING_INSTRUCTION_TOKENS.mount },
          { do: "quoteInstructions", text: ENTRY_PREFIX, otherwise: MISSING_INSTRUCTION_TOKENS.entry },
          { do: "quoteInstructions", text: ENTRY_METACHARACTERS, otherwise: MISSING_INSTRUCTION_TOKENS.entryArgument },
        ],
      },
      { requirementId: "sessions.continue" },
    );
  },
});
