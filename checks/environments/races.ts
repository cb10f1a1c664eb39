/** Requests that reach an environment at the same instant, or while it builds. */

import {
  expectOtherFieldsUnchanged,
  expectUpdateApplied,
  runUpdateRoundTrip,
  type UpdateRoundTrip,
} from "../support/contracts/update.ts";
import { buildShellScript, isRunning, parseStartedBuild, waitForBuild } from "../support/environments/build-helpers.ts";
import { projectEnvironmentProbe } from "../support/environments/probes.ts";
import { buildFilePath, getTreePaths, putBytes, putFiles, readFileTree } from "../support/environments/source-files.ts";
import {
  createEnvironment,
  ENVIRONMENTS_PATH,
  requireBackendAvailable,
  type TestEnvironment,
} from "../support/environments/test-environment.ts";
import {
  createNonce,
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  requireSuccess,
  skipAssertion,
  type TargetClient,
} from "../support/index.ts";
import { sendConcurrently } from "../support/race.ts";
import { buildSleepCommand } from "../support/sleep-command.ts";

const RACE_REQUEST_COUNT = 4;
const FILE_WRITTEN_DURING_BUILD = "during-build.txt";

const concurrentCreatesProbe = defineProbe({
  reads: { control: projectEnvironmentProbe },
  run(server) {
    // The nonce comes first, because a server may truncate slugs.
    const name = `${createNonce()}-${server.createResourceName("race")}`;
    return sendConcurrently(server, RACE_REQUEST_COUNT, (options) => server.post(ENVIRONMENTS_PATH, { name }, options));
  },
});

function updateTextFields(server: TargetClient, { id, path }: TestEnvironment): Promise<UpdateRoundTrip> {
  const updatedFields = {
    name: server.createResourceName("updated"),
    description: createNonce(),
    entry: createNonce(),
  };
  const selectEnvironment = (list: Exchange) => list.getField("environments").findItem("id", id);
  return runUpdateRoundTrip(server, {
    views: [{ path }, { path: ENVIRONMENTS_PATH, select: selectEnvironment, isPartial: true }],
    changes: updatedFields,
    send: async () => requireBackendAvailable(await server.put(path, updatedFields)),
  });
}

/** Starts one sleeping build with concurrent requests, writes to the environment meanwhile, and updates it afterwards. */
const concurrentBuildsProbe = defineProbe({
  bypassQueue: true,
  async run(server) {
    const environment = await createEnvironment(server, "race");
    await putFiles(server, environment, { "setup.sh": buildShellScript(buildSleepCommand(server)) });
    const buildStarts = await sendConcurrently(server, RACE_REQUEST_COUNT, (options) =>
      server.post(`${environment.path}/build`, undefined, options),
    );
    const builds = buildStarts
      .filter(({ ok }, index) => ok || (index === 0 && !buildStarts.some((start) => start.ok)))
      .map((startExchange) => parseStartedBuild(environment, startExchange))
      .toSorted((a, b) => a.version - b.version);
    const records = await Promise.all(builds.map(({ recordPath }) => server.get(recordPath)));
    const fields = { name: server.createResourceName("building"), description: createNonce(), entry: createNonce() };
    const updateExchange = await server.put(environment.path, fields);
    const writeExchange = await putBytes(server, buildFilePath(environment, FILE_WRITTEN_DURING_BUILD), createNonce());
    for (const build of builds.slice(-1)) await waitForBuild(server, build);
    const afterBuild = await server.pollUntil(
      environment.path,
      (read) => !updateExchange.ok || read.getField("name").value === fields.name,
    );
    const tree = await readFileTree(server, environment);
    const readyUpdate = await updateTextFields(server, environment);
    return {
      starts: buildStarts,
      builds,
      records,
      fields,
      update: updateExchange,
      write: writeExchange,
      afterBuild,
      tree,
      readyUpdate,
    };
  },
});

export default [
  defineCheck({
    id: "EN-582",
    title: "Of concurrent POST /v1/environments requests with one name, one succeeds and the others return 409",
    uses: { creates: concurrentCreatesProbe },
    verifies: {
      "environments.slug-taken"({ creates }) {
        const successfulCreate = creates.map(requireBackendAvailable).find(({ ok }) => ok);
        if (!successfulCreate) return creates.map((exchange) => requireSuccess(exchange, "environments.create"));
        for (const exchange of creates.filter((create) => create !== successfulCreate))
          expect(exchange).toHaveError(409, "environment_exists");
      },
    },
  }),
  defineCheck({
    id: "EN-583",
    title: "Of concurrent POST /v1/environments/{id}/build requests, one starts a build and the others return 409",
    uses: { race: concurrentBuildsProbe },
    verifies: {
      "environments.one-build-at-a-time"({ race: { starts, builds, records } }) {
        for (const exchange of starts.filter(({ ok }) => !ok))
          expect(requireBackendAvailable(exchange)).toHaveError(409, "environment_busy");
        // A request that is handled after the first build has finished may start the next version.
        for (const [index, { startExchange, version }] of builds.entries()) {
          const previousRecord = records[index - 1];
          const isOverlap = builds[index - 1]?.version === version || (previousRecord?.ok && isRunning(previousRecord));
          expect(startExchange).toHaveStatusMatching("409 environment_busy while another build runs", () => !isOverlap);
        }
      },
    },
  }),
  defineCheck({
    id: "EN-584",
    title:
      "Changes made to an environment's fields or files during a build persist after it, and a later PUT does not change the active version",
    uses: { race: concurrentBuildsProbe },
    verifies: {
      "environments.update"({ race: { fields, update, afterBuild, readyUpdate } }) {
        if (update.ok) expect(requireSuccess(afterBuild, "environments.get")).toMatchFields(fields);
        else skipAssertion("the update during the build did not return 2xx");
        expectUpdateApplied(readyUpdate);
        expectOtherFieldsUnchanged(readyUpdate, ["status", "version", "latestVersion", "files", "createdAt"]);
      },
      "environments.files-tree"({ race: { write, tree } }) {
        if (write.ok) expect(getTreePaths(tree)).toContain(FILE_WRITTEN_DURING_BUILD);
        else skipAssertion("the file write during the build did not return 2xx");
      },
    },
  }),
];
