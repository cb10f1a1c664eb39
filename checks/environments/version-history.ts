/** Version numbers past one digit. */

import { BOUNDARY_COUNTS } from "../support/boundary-values.ts";
import { activateVersion, requireSuccessfulBuild, runBuild, SLEEP_MS } from "../support/environments/build-helpers.ts";
import { putFiles } from "../support/environments/source-files.ts";
import { createEnvironment } from "../support/environments/test-environment.ts";
import { createNonce, defineCheck, defineProbe, expect, requireSuccess, skipAssertion } from "../support/index.ts";

/** Two sleeps are part of the run's longest chain of builds, so these builds do not extend it. */
const BUILD_BUDGET_MS = 2 * SLEEP_MS;

/** Builds without an install step, up to 12 if they fit into the budget, then a rollback to the first. */
const manyVersionsProbe = defineProbe({
  bypassQueue: true,
  async run(server) {
    const environment = await createEnvironment(server, "versions");
    await putFiles(server, environment, { "readme.txt": createNonce() });
    const firstBuild = requireSuccessfulBuild(await runBuild(server, environment), "environments.build-start");
    const builds = [firstBuild];
    let lastBuild = firstBuild;
    // The first build competes with the start of the run, so the projection waits for a second.
    const isWithinBudget = (): boolean => {
      const minBuildMs = Math.min(
        ...builds.map(({ startExchange, after }) => after.endedAt - startExchange.request.sentAt),
      );
      const remainingMs = builds.length > 1 ? (BOUNDARY_COUNTS.past10 - builds.length) * minBuildMs : 0;
      return lastBuild.after.endedAt - firstBuild.startExchange.request.sentAt + remainingMs < BUILD_BUDGET_MS;
    };
    while (builds.length < BOUNDARY_COUNTS.past10 && isWithinBudget()) {
      lastBuild = requireSuccessfulBuild(await runBuild(server, environment), "environments.build-start");
      builds.push(lastBuild);
    }
    const versions = await server.get(`${environment.path}/versions`);
    return {
      builds,
      first: firstBuild,
      last: lastBuild,
      versions,
      activateExchange: await activateVersion(server, environment, firstBuild.version),
    };
  },
});

export default [
  defineCheck({
    id: "EN-585",
    title: "After more than ten builds, versions are still consecutive and listed, and the first can be activated",
    uses: { history: manyVersionsProbe },
    verifies: {
      "environments.build-numbering"({ history: { builds, first } }) {
        if (builds.length < BOUNDARY_COUNTS.past10) skipAssertion("the builds were too slow to reach version 12");
        for (const [index, { startExchange }] of builds.entries())
          expect(startExchange)
            .atField("version")
            .toEqual(first.version + index);
      },
      "environments.latest-version": ({ history: { last } }) =>
        expect(last.after).toMatchFieldsIfPresent({ version: last.version, latestVersion: last.version }),
      "environments.versions-list": ({ history: { builds, versions } }) =>
        expect(
          requireSuccess(versions, "environments.versions-list").getField("versions").pluckField("version"),
        ).toHaveSameMembers(builds.map(({ version }) => version)),
      "environments.activate": ({ history }) => expect(history.activateExchange).toHaveSuccessStatus(),
    },
  }),
];
