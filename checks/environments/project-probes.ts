/** A realistic project: built, renamed and used by a task, then detached, deleted and created again. */

import { skipWithoutCapability } from "../../src/definition/gates.ts";
import {
  BOUNDARY_BYTES,
  BOUNDARY_COUNTS,
  BOUNDARY_DEPTHS,
  BOUNDARY_FILE_NAMES,
  buildBinaryContent,
  buildNestedPath,
  computeDigest,
} from "../support/boundary-values.ts";
import { createTarArchive, createZipArchive } from "../support/environments/archives.ts";
import { createHarnessWithEnvironment } from "../support/environments/attach-probes.ts";
import {
  buildShellScript,
  hasFailed,
  requireSuccessfulBuild,
  runBuild,
} from "../support/environments/build-helpers.ts";
import { buildLabelledCommand, buildRunCommandStep } from "../support/environments/shell-output.ts";
import {
  buildFilePath,
  type FileContentsByPath,
  getTreePaths,
  putFiles,
  readFileTree,
  sendArchive,
} from "../support/environments/source-files.ts";
import {
  createEnvironment,
  ENVIRONMENTS_PATH,
  parseCreatedEnvironment,
  requireBackendSuccess,
  requireMountPath,
} from "../support/environments/test-environment.ts";
import { updateHarness } from "../support/harnesses/writes.ts";
import {
  createNonce,
  createUnknownId,
  defineProbe,
  type Exchange,
  requireSuccess,
  throwBlocked,
} from "../support/index.ts";
import { buildNpmProject, buildRequirementsProject, LOCAL_PACKAGES } from "./local-packages.ts";
import { SUCCESS_MARKER } from "./package-probes.ts";
import { startEnvironmentTask } from "./session-probes.ts";

const CHECKSUM_FILE = "SHA256SUMS";
const SETUP_OUTPUT_FILE = "out/a.txt";

function buildProjectFiles(): FileContentsByPath {
  const { spaces, multibyte, consecutiveDots, leadingDot, upperCase } = BOUNDARY_FILE_NAMES;
  const paths = [
    ...[spaces, multibyte, consecutiveDots, leadingDot, upperCase],
    // A filter for dependency directories or build outputs may match these.
    ...["docs/node_modules.md", ".venv.example", "node_modules_notes/a.txt", "build/a.txt", "dist/a.txt", "venv.md"],
    ...Array.from({ length: BOUNDARY_COUNTS.past100 }, (_, index) => `many/${index}.bin`),
    buildNestedPath("deepest.bin", BOUNDARY_DEPTHS.past10),
  ];
  return {
    ...Object.fromEntries(paths.map((path) => [path, buildBinaryContent(32, path)])),
    "empty.txt": "",
  };
}

/** If the build fails with its local packages, it is repeated without them. */
export const projectBuildProbe = defineProbe({
  async run(server) {
    // The nonce keeps the slug distinct on a server that truncates slugs, so no other probe can take it later.
    const name = `${createNonce()}-${server.createResourceName("app")}`;
    const environment = await createEnvironment(server, "app", { name });
    const [mount, smallFiles, setupToken] = [requireMountPath(environment), buildProjectFiles(), createNonce()];
    const files = { ...smallFiles, "large.bin": buildBinaryContent(BOUNDARY_BYTES.pastLineLimit) };
    const importProject = (members: FileContentsByPath): Promise<Exchange> =>
      sendArchive(
        server,
        environment,
        createZipArchive({ ...members, ...buildRequirementsProject(), ...buildNpmProject() }),
      );
    const projectImport = await importProject(files);
    // A server chooses its own size limits.
    requireBackendSuccess(
      projectImport.status === 413 ? await importProject(smallFiles) : projectImport,
      "environments.import-zip",
    );
    const scriptImport = await sendArchive(server, environment, createTarArchive({ "run.sh": buildShellScript() }));
    // Other checks report a file that the import lost.
    const sourcePaths = getTreePaths(await readFileTree(server, environment)).getItems();
    const checksums = Object.entries(files)
      .filter(([path]) => sourcePaths.some(({ value }) => value === path))
      .map(([path, content]) => `${computeDigest(content).sha256}  ${mount}/${path}\n`);
    await putFiles(server, environment, {
      [CHECKSUM_FILE]: checksums.join(""),
      "setup.sh": buildShellScript(
        buildLabelledCommand({ script: `./run.sh && echo ${SUCCESS_MARKER}` }),
        "mkdir -p out",
        `echo ${setupToken} > ${SETUP_OUTPUT_FILE}`,
      ),
    });
    let build = await runBuild(server, environment);
    const hasPackages = !hasFailed(build);
    if (!hasPackages) {
      for (const manifest of ["requirements.txt", "package.json"])
        requireBackendSuccess(await server.delete(buildFilePath(environment, manifest)), "environments.file-delete");
      build = requireSuccessfulBuild(await runBuild(server, environment), "environments.build-setup-sh");
    }
    await server.put(environment.path, { name: server.createResourceName("renamed") });
    return { environment, mount, build, scriptImport, hasPackages, setupToken };
  },
});

export const projectTaskProbe = defineProbe({
  taskCount: 1,
  reads: { project: projectBuildProbe },
  notApplicableIf: skipWithoutCapability("harness_management"),
  async run(server, { project }) {
    const { mount, hasPackages, environment } = project;
    const harness = await createHarnessWithEnvironment(server, environment);
    const [pip, npm, writeToken] = [LOCAL_PACKAGES.wheel.name, LOCAL_PACKAGES.tarball.name, createNonce()];
    const setupOutputPath = `${mount}/${SETUP_OUTPUT_FILE}`;
    const packageCommands = {
      path: `${mount}/.venv/bin/${pip} && ${mount}/node_modules/.bin/${npm} && echo ${SUCCESS_MARKER}`,
      name: `${pip} && ${npm} && echo ${SUCCESS_MARKER}`,
    };
    const steps = [
      buildRunCommandStep({
        sums: `sha256sum -c --quiet ${mount}/${CHECKSUM_FILE} && echo ${SUCCESS_MARKER}`,
        ...(hasPackages && packageCommands),
      }),
      buildRunCommandStep({ change: `echo ${writeToken} >> ${setupOutputPath}; cat ${setupOutputPath}` }),
    ];
    const fields = { steps, metadata: { harness_id: harness.id } };
    const taskHandle = await startEnvironmentTask(server, "environments.harness-default", fields);
    return { ...project, harness, writeToken, task: await taskHandle.waitForTerminalStatus() };
  },
});

/** Tasks that must be rejected although the harness and the session have already used a ready environment. */
export const changedAttachmentProbe = defineProbe({
  changes: { used: projectTaskProbe },
  async run(server, { used: { environment, harness, task } }) {
    const metadata = { harness_id: harness.id };
    const attachEnvironment = async (id: string): Promise<void> => {
      const { exchange } = await updateHarness(server, harness, { ...harness.body, environment: id });
      requireSuccess(exchange, "environments.harness-field");
    };
    const unknownInSession = await server.sendFollowUpExpectingRejection(task.id, {
      metadata: { ...metadata, environment: createUnknownId("henv_") },
    });
    await attachEnvironment((await createEnvironment(server, "reattached")).id);
    const afterReattach = await server.sendTaskExpectingRejection({ metadata });
    await attachEnvironment(environment.id);
    requireBackendSuccess(await server.delete(environment.path), "environments.delete");
    const deletedRead = await server.pollUntilNotFound(environment.path);
    const afterDelete = [
      await server.sendTaskExpectingRejection({ metadata }),
      await server.sendFollowUpExpectingRejection(task.id, { metadata }),
    ];
    return { environment, unknownInSession, afterReattach, deletedRead, afterDelete };
  },
});

/** A new environment with the name, and so probably the slug, of one that was built and deleted. */
export const recreatedEnvironmentProbe = defineProbe({
  reads: { deletion: changedAttachmentProbe },
  async run(server, { deletion: { environment, deletedRead } }) {
    if (deletedRead.ok) throwBlocked("environments.delete", deletedRead, "404");
    const createExchange = await server.pollUntil(
      {
        method: "POST",
        path: ENVIRONMENTS_PATH,
        json: { name: environment.created.requestJson.getField("name").value },
      },
      ({ errorCode }) => errorCode !== "environment_exists",
    );
    if (createExchange.errorCode === "environment_exists") return { created: createExchange };
    const recreatedEnvironment = parseCreatedEnvironment(server, createExchange);
    const versions = await server.get(`${recreatedEnvironment.path}/versions`);
    return { created: createExchange, contents: { tree: await readFileTree(server, recreatedEnvironment), versions } };
  },
});
