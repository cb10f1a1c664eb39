import {
  createStatefulPatch,
  defineDefect,
  deleteField,
  mutateResponseObject,
  mutateSuccessResponse,
  overrideMethod,
  type ServerPatch,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";
import { createNotReadyError } from "../../server/environments/errors.ts";
import type { Environment } from "../../server/environments/types.ts";
import type { Task } from "../../server/tasks/types.ts";

type FileMap = Map<string, Uint8Array>;

/** Mounts the result of `getFiles` instead of the version's files. */
function overrideMountedFiles(getFiles: (environment: Environment, version: FileMap) => FileMap): ServerPatch {
  return overrideMethod("attachments", "mountEnvironment", (original, task, environment, build) =>
    original(task, environment, { ...build, files: getFiles(environment, build.files) }),
  );
}

function omitInstructionLines(omitPattern: RegExp): ServerPatch {
  return overrideMethod("attachments", "buildInstructions", (original, environment) =>
    original(environment).filter((line) => !omitPattern.test(line)),
  );
}

function rewriteEntryInInstructions(rewriteEntry: (entry: string) => string): ServerPatch {
  return overrideMethod("attachments", "buildInstructions", (original, environment) =>
    original({
      ...environment,
      settings: { ...environment.settings, entry: rewriteEntry(environment.settings.entry) },
    }),
  );
}

/** Applies a write or a removal under a mount to the version's files. Returns false if `path` is not on a mount. */
function applyToMountedFile(task: Task, path: string, change: (files: FileMap, name: string) => unknown): boolean {
  const [mountPath, files] = [...task.mounts].find(([candidatePath]) => path.startsWith(`${candidatePath}/`)) ?? [];
  if (mountPath && files instanceof Map) change(files, path.slice(mountPath.length + 1));
  return mountPath !== undefined;
}

const writableMountPatch = overrideMethod("workspace", "writeFile", (original, task, path, bytes) => {
  if (!applyToMountedFile(task, path, (files, name) => files.set(name, bytes))) original(task, path, bytes);
});

const removableMountPatch = overrideMethod("workspace", "removeFile", (original, task, path) => {
  if (!applyToMountedFile(task, path, (files, name) => files.delete(name))) original(task, path);
});

/** Lets the tasks that match `predicate` read the working directory of every session that has used an environment. */
function exposeOtherSessions(predicate: (task: Task) => boolean): ServerPatch {
  return createStatefulPatch(({ sessions }) =>
    overrideMethod("workspace", "getVisibleFiles", (original, task) => {
      const otherSessions = [...sessions.byId.values()]
        .filter(({ turns }) => predicate(task) && turns[0]?.environment)
        .reverse();
      const otherFiles = otherSessions.flatMap((session) => [...original({ ...task, session })]);
      return new Map([...otherFiles, ...original(task)]);
    }),
  );
}

function mountAllEnvironments(getFiles: (environment: Environment) => FileMap): ServerPatch {
  return createStatefulPatch(({ environments }) =>
    overrideMethod("attachments", "mountEnvironment", (original, task, environment, build) => {
      for (const otherEnvironment of environments.byId.values())
        task.mounts.set(environments.getMountPath(otherEnvironment), getFiles(otherEnvironment));
      original(task, environment, build);
    }),
  );
}

const followActiveVersionPatch = createStatefulPatch(({ attachments, environments }) =>
  overrideMethod("workspace", "getVisibleFiles", (original, task) => {
    const environment = environments.byId.get(task.turn.environment?.id ?? "");
    if (environment?.active) attachments.mountEnvironment(task, environment, environment.active);
    return original(task);
  }),
);

export default [
  defineDefect(
    "harness-environment-ignored",
    "environments.harness-default",
    overrideMethod("attachments", "resolveTaskEnvironment", (original, task) => {
      const environment = original(task);
      return task.request.metadata?.environment || !environment?.active ? environment : undefined;
    }),
  ),
  defineDefect(
    "harness-environment-wins",
    "environments.task-override",
    overrideMethod("attachments", "getRequestedEnvironmentId", (original, task) =>
      task.harness.config.environment ? "" : original(task),
    ),
  ),
  defineDefect(
    "environment-not-mounted",
    "environments.mounted-before-start",
    overrideMethod("attachments", "mountEnvironment", () => {}),
  ),
  defineDefect(
    "rollback-not-mounted",
    "environments.activate-read-by-sessions",
    overrideMountedFiles(({ builds }, files) => builds.findLast(({ status }) => status === "ready")?.files ?? files),
  ),
  defineDefect(
    "first-version-always-mounted",
    "environments.new-session-reads-new-version",
    overrideMountedFiles(({ builds }, files) => builds[0]?.files ?? files),
  ),
  defineDefect(
    "newest-snapshot-mounted",
    "environments.source-edit-invisible",
    overrideMountedFiles(({ builds }, files) => builds.find(({ status }) => status === "building")?.files ?? files),
  ),
  defineDefect(
    "mount-writable",
    "environments.write-refused environments.version-immutable environments.shared-bytes",
    writableMountPatch,
  ),
  defineDefect("mount-files-removable", "environments.write-refused", removableMountPatch),
  defineDefect(
    "dependency-directories-copied",
    "environments.built-not-copied environments.import-dependency-dirs",
    overrideMethod("builds", "shouldCopyPath", () => true),
  ),
  defineDefect(
    "response-without-environment",
    "environments.response-reports-environment",
    mutateResponseObject(deleteField("metadata.environment")),
  ),
  defineDefect(
    "session-without-environment",
    "environments.session-reports-environment",
    overrideMethod("attachments", "describeSession", () => ({})),
  ),
  defineDefect(
    "all-read-only-with-environment",
    "environments.working-directory-writable",
    overrideMethod(
      "workspace",
      "isMounted",
      (original, task, path) => task.turn.environment !== undefined || original(task, path),
    ),
  ),
  defineDefect(
    "environment-files-as-artifacts",
    "environments.artifacts-from-working-directory",
    createStatefulPatch(({ workspace }) =>
      overrideMethod("attachments", "mountEnvironment", (original, task, environment, build) => {
        original(task, environment, build);
        for (const [path, bytes] of build.files) workspace.putFile(task.session, path, bytes, true);
      }),
    ),
  ),
  defineDefect(
    "environment-resets-working-directory",
    "environments.working-directory-checkpointed",
    overrideMethod("attachments", "mountEnvironment", (original, task, environment, build) => {
      task.session.files.clear();
      original(task, environment, build);
    }),
  ),
  defineDefect(
    "task-refused-while-building",
    "environments.task-during-build",
    overrideMethod("attachments", "requireActiveVersion", (original, environment) => {
      if (environment.builds.at(-1)?.status === "building")
        throw createNotReadyError("The environment is being built.");
      return original(environment);
    }),
  ),
  defineDefect("turn-follows-active-version", "environments.turn-keeps-version", followActiveVersionPatch),
  defineDefect(
    "later-turn-moves-version",
    "environments.session-keeps-version",
    overrideMethod("attachments", "findPinnedVersion", () => undefined),
  ),
  defineDefect(
    "sessions-share-working-directory",
    "environments.sessions-isolated",
    exposeOtherSessions(({ turn }) => turn.environment !== undefined),
  ),
  defineDefect(
    "build-sees-sessions",
    "environments.build-cannot-read-sessions",
    exposeOtherSessions(({ session }) => session.turns.length === 0),
  ),
  defineDefect(
    "every-environment-mounted",
    "environments.unnamed-environment-unreadable",
    mountAllEnvironments(({ builds }) => builds[0]?.files ?? new Map()),
  ),
  defineDefect(
    "mount-root-listable",
    "environments.environments-not-enumerable",
    mountAllEnvironments(() => new Map([[".keep", new Uint8Array()]])),
  ),
  defineDefect("agent-not-told-mount", "environments.instructions-location", omitInstructionLines(/project is at/)),
  defineDefect("agent-not-told-entry", "environments.instructions-entry", omitInstructionLines(/run with/)),
  defineDefect(
    "entry-html-escaped-in-instructions",
    "environments.instructions-entry",
    rewriteEntryInInstructions((entry) => entry.replaceAll("&", "&amp;").replaceAll("<", "&lt;")),
  ),
  defineDefect(
    "entry-used-as-replacement-pattern",
    "environments.instructions-entry",
    rewriteEntryInInstructions((entry) => "{entry}".replace("{entry}", entry)),
  ),
  defineDefect(
    "environment-not-on-stored-response",
    "environments.response-reports-environment",
    mutateSuccessResponse(RESPONSE_ROUTES.read, deleteField("metadata.environment")),
  ),
  defineDefect(
    "session-reports-harness-environment",
    "environments.session-reports-environment",
    overrideMethod("attachments", "describeSession", (_, { harness }) => ({
      environment: harness.config.environment || undefined,
    })),
  ),
];
