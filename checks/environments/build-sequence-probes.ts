import {
  type Build,
  buildShellScript,
  requireSuccessfulBuild,
  rollBackToBuild,
  runBuild,
} from "../support/environments/build-helpers.ts";
import { buildLabelledCommand } from "../support/environments/shell-output.ts";
import { buildFilePath, putFiles } from "../support/environments/source-files.ts";
import {
  createEnvironment,
  requireBackendSuccess,
  type TestEnvironment,
} from "../support/environments/test-environment.ts";
import { createNonce, defineProbe, type TargetClient } from "../support/index.ts";

const [EDITED_FILE, REMOVED_FILE] = ["edited.txt", "removed.txt"];

async function runReportingBuild(server: TargetClient, environment: TestEnvironment): Promise<Build> {
  const reportCommand = buildLabelledCommand({ edited: `cat ${EDITED_FILE}`, removed: `cat ${REMOVED_FILE}` });
  await putFiles(server, environment, { "setup.sh": buildShellScript(reportCommand) });
  return requireSuccessfulBuild(await runBuild(server, environment), "environments.build-setup-sh");
}

/** Two builds with a file edit and a deletion between them, then a rollback, a failed build and a successful one. */
export const buildSequenceProbe = defineProbe({
  async run(server) {
    const environment = await createEnvironment(server, "succession");
    const [earlier, later] = [createNonce(), createNonce()];
    await putFiles(server, environment, { [EDITED_FILE]: earlier, [REMOVED_FILE]: earlier });
    const firstBuild = await runReportingBuild(server, environment);

    await putFiles(server, environment, { [EDITED_FILE]: later });
    requireBackendSuccess(await server.delete(buildFilePath(environment, REMOVED_FILE)), "environments.file-delete");
    const secondBuild = await runReportingBuild(server, environment);

    const rolledBack = await rollBackToBuild(server, firstBuild);
    await putFiles(server, environment, { "setup.sh": buildShellScript("exit 3") });
    const failedBuild = await runBuild(server, environment);
    return {
      earlier,
      later,
      first: firstBuild,
      second: secondBuild,
      rolledBack,
      failure: failedBuild,
      last: await runReportingBuild(server, environment),
    };
  },
});
