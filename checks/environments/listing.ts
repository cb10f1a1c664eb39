import { BOUNDARY_COUNTS } from "../support/boundary-values.ts";
import { createEnvironment, ENVIRONMENTS_PATH } from "../support/environments/test-environment.ts";
import { defineCheck, defineProbe, type Exchange, encodePath, expect, requireSuccess } from "../support/index.ts";

/** Runs last, when a whole run has more environments than a default page holds. A filtered run creates the rest. */
const fullListingProbe = defineProbe({
  runLast: true,
  async run(server) {
    const getCreatedIds = (): string[] =>
      server
        .getExchanges()
        .filter(({ ok, route }) => ok && route === `POST ${ENVIRONMENTS_PATH}`)
        .flatMap((created) => created.getField("id").string ?? []);
    for (let count = getCreatedIds().length; count < BOUNDARY_COUNTS.past10; count++)
      await createEnvironment(server, "listed");
    const isListed = (list: Exchange, id: string): boolean =>
      list.getField("environments").findItem("id", id).isPresent;
    const firstListing = requireSuccess(await server.get(ENVIRONMENTS_PATH), "environments.list");
    const expectedIds: string[] = [];
    // An environment that was deleted, or belongs to the second key, cannot be read.
    for (const id of getCreatedIds())
      if (isListed(firstListing, id) || (await server.get(encodePath`/v1/environments/${id}`)).ok) expectedIds.push(id);
    const isListingComplete = (list: Exchange): boolean => expectedIds.every((id) => isListed(list, id));
    const listing = isListingComplete(firstListing)
      ? firstListing
      : await server.pollUntil(ENVIRONMENTS_PATH, isListingComplete);
    return {
      listing,
      expectedCount: expectedIds.length,
      listedCount: expectedIds.filter((id) => isListed(listing, id)).length,
    };
  },
});

export default [
  defineCheck({
    id: "EN-593",
    title: "GET /v1/environments lists every environment that the run created and can still read",
    uses: { result: fullListingProbe },
    verifies: {
      "environments.list": ({ result: { listing, expectedCount, listedCount } }) =>
        expect(requireSuccess(listing, "environments.list"))
          .atField("environments")
          .toMeetCondition(
            listedCount === expectedCount,
            `the run's ${expectedCount} environments`,
            `${listedCount} of them`,
          ),
    },
  }),
];
