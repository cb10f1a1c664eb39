/** The project environment that the official checks share: built twice, then rolled back. */

import { createNonce, defineProbe, type Exchange } from "../index.ts";
import { activateVersion, requireSuccessfulBuild, runBuild } from "./build-helpers.ts";
import { putFiles } from "./source-files.ts";
import { createEnvironment } from "./test-environment.ts";

/** Each version has a different token in this file. */
export const VERSION_FILE = "data/version.txt";
export const SPARE_FILE = "data/spare.txt";
const UNKNOWN_VERSION = 99;

export const projectEnvironmentProbe = defineProbe({
  run: (server) =>
    createEnvironment(server, "project", { description: "A conformance run", entry: `cat ${VERSION_FILE}` }),
});

export const firstBuildProbe = defineProbe({
  changes: { project: projectEnvironmentProbe },
  async run(server, { project }) {
    const token = createNonce();
    await putFiles(server, project, { [VERSION_FILE]: token, [SPARE_FILE]: token, "requirements.txt": "" });
    const build = requireSuccessfulBuild(await runBuild(server, project));
    const versions = await server.get(`${project.path}/versions`);
    return {
      ...build,
      token,
      versions,
      unknownVersionRead: await server.get(`${project.path}/builds/${UNKNOWN_VERSION}`),
    };
  },
});

/** An environment that other environments' sessions and builds must not read. Separate, to not delay the project. */
export const otherEnvironmentBuildProbe = defineProbe({
  async run(server) {
    const [environment, token] = [await createEnvironment(server, "other"), createNonce()];
    await putFiles(server, environment, { [VERSION_FILE]: token });
    return { ...requireSuccessfulBuild(await runBuild(server, environment)), token };
  },
});

const secondBuildProbe = defineProbe({
  changes: { first: firstBuildProbe },
  async run(server, { first }) {
    const { environment } = first;
    await putFiles(server, environment, { [VERSION_FILE]: createNonce() });
    const readAfterEdit = await server.get(environment.path);
    return { ...requireSuccessfulBuild(await runBuild(server, environment)), first, readAfterEdit };
  },
});

export const rollbackProbe = defineProbe({
  changes: { second: secondBuildProbe },
  async run(server, { second }) {
    const { environment, first } = second;
    const activateExchange = await activateVersion(server, environment, first.version);
    const isRolledBack = (read: Exchange): boolean =>
      !activateExchange.ok || read.getField("version").value === first.version;
    const readAfterRollback = await server.pollUntil(environment.path, isRolledBack);
    const versions = await server.get(`${environment.path}/versions`);
    const unknownVersionActivation = await activateVersion(server, environment, UNKNOWN_VERSION);
    const afterUnknown = await server.get(environment.path);
    return {
      environment,
      first,
      second,
      activateExchange,
      after: readAfterRollback,
      versions,
      unknown: unknownVersionActivation,
      afterUnknown,
    };
  },
});
