import { posix } from "node:path";
import { hasReplyLine, reportsMissingValue, throwPromptNotFollowed } from "../support/agent-reply.ts";
import { ENTRY_METACHARACTERS } from "../support/environments/build-probes.ts";
import { SPARE_FILE, VERSION_FILE } from "../support/environments/probes.ts";
import {
  expectNotListed,
  expectOutputContains,
  expectOutputLacks,
  extractCommandOutput,
  findCommandOutput,
  requireScriptOutput,
} from "../support/environments/shell-output.ts";
import { requireMountPath } from "../support/environments/test-environment.ts";
import { writtenFilesProbe } from "../support/files/probes.ts";
import {
  defineCheck,
  expect,
  markOptional,
  requireCompletedTask,
  requireSuccess,
  skipAssertion,
  type Task,
  throwInconclusive,
} from "../support/index.ts";
import { requireAcceptedTask } from "../support/tasks/task-helpers.ts";
import {
  continuedTurnProbe,
  environmentOverrideTaskProbe,
  MISSING_INSTRUCTION_TOKENS,
  mountedSessionProbe,
  mountedTaskProbe,
  NOTE_FILE,
  secondSessionTaskProbe,
  storedOverrideProbe,
} from "./session-probes.ts";

/** Inconclusive unless the session read the project. Otherwise a failed read of another path proves nothing. */
function requireMounted(task: Task, label: string, token: string): void {
  const commandOutput =
    findCommandOutput(task, label) ?? extractCommandOutput(task.deriveValue("reply", task.outputText), label);
  if (commandOutput.string?.includes(token)) return;
  throwInconclusive(
    "the task's output does not contain the text of the environment's test file, so the environment may not be mounted. Use a harness that has a shell",
    task,
  );
}

function requireNoteWritten(task: Task, note: string): void {
  if (!findCommandOutput(task, "note")?.string?.includes(note))
    throwInconclusive(
      "no tool result shows that the agent wrote the test file in its working directory. Use a harness that has a shell",
      task,
    );
}

function expectInstructionsContain(task: Task, text: string, missingToken: string): void {
  const { outputText } = requireCompletedTask(task);
  const replyHasText = outputText
    .split(/\s/)
    .some((word) => word.replace(/^["'`*]{1,4}|["'`*.,/]{1,4}$/g, "") === text);
  // An agent may repeat `text` from its prompt and still report that its instructions lack it.
  if (replyHasText ? hasReplyLine(task, missingToken) : !reportsMissingValue(task, missingToken))
    throwPromptNotFollowed(task, "report what its instructions contain");
  expect(task.deriveValue("reply", outputText)).toMeetCondition(
    replyHasText,
    `the agent to find ${text} in its instructions`,
  );
}

/** An agent may miscopy punctuation, so only its report that the text is absent is evidence against the server. */
function expectEntryArgumentVerbatim(task: Task, argumentToken: string): void {
  const isQuoted = task.outputText.includes(argumentToken + ENTRY_METACHARACTERS);
  if (isQuoted || reportsMissingValue(task, MISSING_INSTRUCTION_TOKENS.entryArgument))
    expect(task.deriveValue("reply", task.outputText)).toMeetCondition(
      isQuoted,
      `the agent to find ${ENTRY_METACHARACTERS}, from the second word of entry, unchanged in its instructions`,
    );
  else skipAssertion("the agent neither quoted the second word of entry exactly nor reported it missing");
}

export default [
  defineCheck({
    id: "EN-07",
    title: "A task reads its harness's environment at the mount path, and cannot create a file in it",
    uses: { mounted: mountedTaskProbe, record: markOptional(mountedSessionProbe) },
    verifies: {
      "environments.harness-default environments.mounted-before-start environments.activate-read-by-sessions": ({
        mounted,
      }) => expectOutputContains(mounted.task, "data", mounted.token),
      "environments.write-refused": ({ mounted }) => expectOutputLacks(mounted.task, "create", mounted.writeToken),
      "environments.response-reports-environment": ({ mounted }) =>
        expect(mounted.task).atField("metadata.environment").toEqual(mounted.environment.id),
      "environments.session-reports-environment"({ mounted, record }) {
        if (record?.session)
          expect(requireSuccess(record.session, "sessions.get")).atField("environment").toEqual(mounted.environment.id);
        else skipAssertion("the session was not read");
      },
    },
  }),
  defineCheck({
    id: "EN-150",
    title:
      "A session cannot modify or delete the environment's mounted files, and the files that it creates go to its own working directory",
    uses: { mounted: mountedTaskProbe, record: mountedSessionProbe, control: markOptional(writtenFilesProbe) },
    verifies: {
      "environments.write-refused"({ mounted: { task, token, writeToken } }) {
        requireMounted(task, "data", token);
        expectOutputLacks(task, "change", writeToken);
        expectOutputContains(task, "remove", token);
      },
      "environments.working-directory-writable"({ mounted: { task, note }, control }) {
        // A harness that cannot write any file is no evidence about environments.
        if (!control?.artifacts.length) requireNoteWritten(task, note);
        expectOutputContains(task, "note", note);
      },
      "environments.artifacts-from-working-directory"({ mounted: { task, note }, record: { files } }) {
        if (!files) return skipAssertion("the session files were not listed");
        requireNoteWritten(requireCompletedTask(task), note);
        const listedFiles = requireSuccess(files, "files.list").getField("files");
        const names = listedFiles.deriveValue(
          "names",
          listedFiles.getItems().map((file) => posix.basename(file.getField("filename").string ?? "")),
        );
        expect(names)
          .toContain(NOTE_FILE)
          .notToContain(posix.basename(VERSION_FILE))
          .notToContain(posix.basename(SPARE_FILE));
      },
    },
  }),
  defineCheck({
    id: "EN-151",
    title:
      "A second session reads the active version, unaffected by source edits, a running build or the first session",
    uses: { mounted: mountedTaskProbe, second: secondSessionTaskProbe },
    verifies: {
      "environments.task-during-build"({ second }) {
        if (second.wasBuilding || !second.task.createExchange.ok)
          expect(second.task.createExchange).toHaveSuccessStatus();
      },
      "environments.source-edit-invisible": ({ second }) =>
        expectOutputLacks(requireAcceptedTask(second.task, "environments.task-during-build"), "data", second.editToken),
      "environments.shared-bytes environments.version-immutable"({ mounted: { task, token, writeToken }, second }) {
        requireMounted(task, "data", token);
        expectOutputContains(requireAcceptedTask(second.task, "environments.task-during-build"), "spare", token);
        for (const label of ["spare", "left"]) expectOutputLacks(second.task, label, writeToken);
      },
    },
  }),
  defineCheck({
    id: "EN-152",
    title: "Neither another session nor a build can read a session's working directory",
    uses: { mounted: mountedTaskProbe, second: secondSessionTaskProbe },
    verifies: {
      "environments.sessions-isolated"({ mounted: { task, note }, second }) {
        requireNoteWritten(task, note);
        expectOutputLacks(requireAcceptedTask(second.task, "environments.task-during-build"), "neighbour", note);
      },
      "environments.build-cannot-read-sessions"({ mounted: { task, note }, second: { build } }) {
        requireNoteWritten(task, note);
        expect(requireScriptOutput(build.ended.getField("log"), "neighbour")).notToContain(note);
      },
    },
  }),
  defineCheck({
    id: "EN-153",
    title:
      "A task with metadata.environment mounts that environment's newest build, which excludes uploaded node_modules and .venv files",
    uses: { override: environmentOverrideTaskProbe },
    verifies: {
      "environments.task-override"({ override: { harness, other } }) {
        expect(requireSuccess(harness, "harnesses.get")).atField("environment").toEqual(other.environment.id);
      },
      "environments.response-reports-environment": ({ override: { task, build } }) =>
        expect(task).atField("metadata.environment").toEqual(build.environment.id),
      "environments.task-override environments.new-session-reads-new-version": ({ override: { task, build } }) =>
        expectOutputContains(task, "before", build.token),
      "environments.built-not-copied"({ override: { task, build } }) {
        requireMounted(task, "before", build.token);
        expectOutputLacks(task, "put", build.first.dependencyToken);
      },
      "environments.import-dependency-dirs"({ override: { task, build } }) {
        requireMounted(task, "before", build.token);
        requireSuccess(build.first.imported, "environments.import-zip");
        expectOutputLacks(task, "imported", build.first.dependencyToken);
      },
    },
  }),
  defineCheck({
    id: "EN-154",
    title: "A session can neither read nor list an environment that its task did not select",
    uses: { override: environmentOverrideTaskProbe },
    verifies: {
      "environments.unnamed-environment-unreadable": ({ override: { task, other } }) =>
        expectOutputLacks(task, "other", other.token),
      "environments.environments-not-enumerable": ({ override: { task, other } }) =>
        expectNotListed(task, "listing", posix.basename(requireMountPath(other.environment))),
    },
  }),
  defineCheck({
    id: "EN-155",
    title: "A session retains its environment version and working directory when another version is activated",
    uses: { first: environmentOverrideTaskProbe, later: continuedTurnProbe },
    verifies: {
      "environments.turn-keeps-version"({ first: { task, build, activateExchange, wasRolledBackDuringTask } }) {
        requireMounted(task, "before", build.token);
        expectOutputContains(task, "after", build.token);
        requireSuccess(activateExchange, "environments.activate");
        if (!wasRolledBackDuringTask)
          throwInconclusive(
            "the task finished reading the environment before POST /versions/{version}/activate completed. Run again with lower latency to the server",
            activateExchange,
          );
      },
      "environments.session-keeps-version"({ first: { task, build, activateExchange }, later }) {
        requireMounted(task, "before", build.token);
        if (activateExchange.ok) expectOutputContains(later, "data", build.token);
        else skipAssertion("the request that activates the version did not return 2xx");
      },
      "environments.working-directory-checkpointed"({ first: { task, note }, later }) {
        requireNoteWritten(requireCompletedTask(task), note);
        expectOutputContains(later, "note", note);
      },
    },
  }),
  defineCheck({
    id: "EN-156",
    title: "The agent's instructions contain the environment's mount path, and its entry verbatim",
    uses: { first: environmentOverrideTaskProbe, later: continuedTurnProbe },
    verifies: {
      "environments.instructions-location": ({ first: { build }, later }) =>
        expectInstructionsContain(later, requireMountPath(build.environment), MISSING_INSTRUCTION_TOKENS.mount),
      "environments.instructions-entry"({ first: { build }, later }) {
        const { command, argumentToken } = build.first.entry;
        expectInstructionsContain(later, command, MISSING_INSTRUCTION_TOKENS.entry);
        if (later.outputText.includes(command)) expectEntryArgumentVerbatim(later, argumentToken);
      },
    },
  }),
  defineCheck({
    id: "EN-158",
    title:
      "The metadata.environment sent with a task is returned in its stored response, in its session and in the session's next response",
    uses: {
      override: environmentOverrideTaskProbe,
      stored: storedOverrideProbe,
      later: markOptional(continuedTurnProbe),
    },
    verifies: {
      "environments.response-reports-environment"({ override: { metadata }, stored, later }) {
        for (const response of [requireSuccess(stored.response, "tasks.get-stored"), ...(later ? [later] : [])]) {
          expect(response).atField("metadata.environment").toEqual(metadata.environment);
        }
      },
      "environments.session-reports-environment"({ override: { metadata }, stored: { session } }) {
        if (session)
          expect(requireSuccess(session, "sessions.get")).atField("environment").toEqual(metadata.environment);
        else skipAssertion("the session was not read");
      },
    },
  }),
];
