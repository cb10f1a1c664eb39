/** Environments with a setup.sh. A failing one sleeps first, so that its build can be observed while it runs. */

import { createNonce, defineProbe, type Exchange, markOptional, type TargetClient } from "../index.ts";
import { buildSleepCommand } from "../sleep-command.ts";
import { createZipArchive } from "./archives.ts";
import {
  activateVersion,
  buildFailingScript,
  buildShellScript,
  type RequestDuringBuild,
  requireSuccessfulBuild,
  runBuild,
  sendDuringBuild,
  startBuild,
  waitForBuild,
} from "./build-helpers.ts";
import { otherEnvironmentBuildProbe, VERSION_FILE } from "./probes.ts";
import { buildLabelledCommand } from "./shell-output.ts";
import { buildFilePath, putBytes, putFiles, readFileTree, sendArchive } from "./source-files.ts";
import { createEnvironment, requireMountPath, type TestEnvironment } from "./test-environment.ts";
import { runtimesProbe } from "./toolchain-probes.ts";

const MAX_CONCURRENT_REQUEST_ATTEMPTS = 3;
const SETUP_OUTPUT_FILE = "made-by-setup.txt";
export const ENTRY_PREFIX = "./start-here-";
/** Changes if it is escaped as HTML, or passed through a template or a replacement pattern. */
export const ENTRY_METACHARACTERS = "<id>&&'a'$&{{b}}";
/** Files in dependency directories, which a build must not copy. */
export const DEPENDENCY_DIRECTORY_FILES = {
  put: ["node_modules/stowaway/put.txt", ".venv/put.txt"],
  imported: ["node_modules/stowaway/imported.txt", ".venv/imported.txt"],
};

/** An environment whose first build succeeds, with a setup.sh that prints the files it finds. */
export const scriptedBuildProbe = defineProbe({
  reads: { runtimes: markOptional(runtimesProbe) },
  async run(server, { runtimes }) {
    const pythonVersion = runtimes?.getField("python.0").string;
    const [token, dependencyToken, argumentToken] = [createNonce(), createNonce(), createNonce()];
    const entry = { command: ENTRY_PREFIX + createNonce(), argumentToken };
    const environment = await createEnvironment(server, "scripted", {
      entry: `${entry.command} ${argumentToken}${ENTRY_METACHARACTERS}${argumentToken}`,
      runtime: pythonVersion && { python: pythonVersion },
    });
    const archive = createZipArchive(
      Object.fromEntries(DEPENDENCY_DIRECTORY_FILES.imported.map((name) => [name, dependencyToken])),
    );
    const importExchange = await sendArchive(server, environment, archive);
    const reportCommand = buildLabelledCommand({ data: `cat ${VERSION_FILE}`, venv: "cat .venv/pyvenv.cfg" });
    // A server may exclude these files from the build by rejecting the PUT.
    for (const name of DEPENDENCY_DIRECTORY_FILES.put)
      await putBytes(server, buildFilePath(environment, name), dependencyToken);
    await putFiles(server, environment, {
      [VERSION_FILE]: token,
      "requirements.txt": "",
      "setup.sh": buildShellScript(reportCommand, `echo made > ${SETUP_OUTPUT_FILE}`),
    });
    const stateBeforeBuild = {
      object: await server.get(environment.path),
      tree: await readFileTree(server, environment),
    };
    const build = requireSuccessfulBuild(await runBuild(server, environment), "environments.build-setup-sh");
    const [tree, setupOutput] = [
      await readFileTree(server, environment),
      await server.get(buildFilePath(environment, SETUP_OUTPUT_FILE)),
    ];
    return {
      ...build,
      token,
      dependencyToken,
      entry,
      python: pythonVersion,
      imported: importExchange,
      before: stateBeforeBuild,
      tree,
      setupOutput,
    };
  },
});

/** A second build, whose setup.sh tries to read the run's other environment and then fails. */
export const failedRebuildProbe = defineProbe({
  bypassQueue: true,
  reads: { other: markOptional(otherEnvironmentBuildProbe) },
  changes: { first: scriptedBuildProbe },
  async run(server, { first, other }) {
    const { environment } = first;
    const crossEnvironmentReads = other
      ? [buildLabelledCommand({ other: `cat ${requireMountPath(other.environment)}/${VERSION_FILE}` })]
      : [];
    await putFiles(server, environment, { "setup.sh": buildFailingScript(server, ...crossEnvironmentReads) });
    const startedBuild = await startBuild(server, environment);
    const duringBuild = await sendDuringBuild(server, startedBuild, () => server.get(environment.path));
    const build = await waitForBuild(server, startedBuild);
    const versions = await server.get(`${environment.path}/versions`);
    const activateExchange = await activateVersion(server, environment, build.version);
    const afterActivation = await server.get(environment.path);
    return { ...build, first, duringBuild, versions, activateExchange, afterActivation };
  },
});

export const recoveredBuildProbe = defineProbe({
  changes: { failure: failedRebuildProbe },
  async run(server, { failure }) {
    const token = createNonce();
    await putFiles(server, failure.environment, { [VERSION_FILE]: token, "setup.sh": buildShellScript("true") });
    const build = requireSuccessfulBuild(await runBuild(server, failure.environment), "environments.build-setup-sh");
    return { ...build, token, first: failure.first, failure };
  },
});

async function createFailingEnvironment(server: TargetClient, label: string, sleepCount = 1): Promise<TestEnvironment> {
  const environment = await createEnvironment(server, label);
  const pauses = Array<string>(sleepCount - 1).fill(buildSleepCommand(server));
  await putFiles(server, environment, {
    // The build then has steps to log before the script, whose output marks where they end.
    "requirements.txt": "",
    "setup.sh": buildFailingScript(server, buildLabelledCommand({ place: "pwd" }), ...pauses),
  });
  return environment;
}

export const failedFirstBuildProbe = defineProbe({
  bypassQueue: true,
  async run(server) {
    const environment = await createFailingEnvironment(server, "failing");
    const startedBuild = await startBuild(server, environment);
    const duringBuild = await sendDuringBuild(server, startedBuild, () => server.get(environment.path));
    const task = await server.sendTaskExpectingRejection({ metadata: { environment: environment.id } });
    return { ...(await waitForBuild(server, startedBuild)), duringBuild, task };
  },
});

interface RequestsDuringBuild {
  activation: RequestDuringBuild;
  rebuild: RequestDuringBuild;
  deletion: RequestDuringBuild & { after: Exchange };
}

/** Uses a dedicated environment, because each request may succeed if the build finishes first. */
async function sendRequestsDuringBuild(server: TargetClient, sleepCount: number): Promise<RequestsDuringBuild> {
  const environment = await createFailingEnvironment(server, "busy", sleepCount);
  const build = await startBuild(server, environment);
  const activation = await sendDuringBuild(server, build, () => activateVersion(server, environment, build.version));
  const rebuild = await sendDuringBuild(server, build, () => server.post(`${environment.path}/build`));
  const deletion = await sendDuringBuild(server, build, () => server.delete(environment.path));
  // Cleanup cannot delete the environment until the build finishes.
  await server.pollWithTimeout(
    server.taskTimeoutMs,
    environment.path,
    (read) => read.getField("status").value !== "building",
  );
  return { activation, rebuild, deletion: { ...deletion, after: await server.get(environment.path) } };
}

/** A few requests that are told to wait outlast the pause, so what came too late is sent to a longer build. */
export const requestsDuringBuildProbe = defineProbe({
  bypassQueue: true,
  async run(server) {
    let results = await sendRequestsDuringBuild(server, 1);
    const wereAllDuringBuild = (): boolean => Object.values(results).every(({ wasRunning }) => wasRunning);
    for (let buildCount = 1; buildCount < MAX_CONCURRENT_REQUEST_ATTEMPTS && !wereAllDuringBuild(); buildCount++) {
      const resultsDuringBuild = Object.entries(results).filter(([, { wasRunning }]) => wasRunning);
      results = {
        ...(await sendRequestsDuringBuild(server, 3 ** buildCount)),
        ...Object.fromEntries(resultsDuringBuild),
      };
    }
    return results;
  },
});
