import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { interceptRequest, overrideMethod } from "../../stubs/patches/index.ts";
import { HARNESS_ROUTES } from "../../stubs/patches/routes.ts";
import { listOutcomes } from "../outcomes.ts";

async function runAndGetOutcomes(only, ...patches) {
  return listOutcomes(await runAgainstReferenceServer(CHECKS, patches, { only }));
}

test("a conflict on update is evaluated only after the new harness is readable", async () => {
  const replicaLagPatch = interceptRequest(
    [HARNESS_ROUTES.read, HARNESS_ROUTES.update],
    ({ request, call, next, services, clock }) => {
      const harness = services.harnesses.findHarness(call.url.pathname.split("/").at(-1));
      const isNew = harness && clock.now() < harness.createdAt + 300;
      return next(isNew ? new Request(new URL("chrn_none", call.url), request) : request);
    },
  );
  expect(await runAndGetOutcomes(["P-155", "P-156"], replicaLagPatch)).toEqual(["pass", "pass"]);
});

test("a stdio server is detected regardless of which plugin owns the unqualified tool name", async () => {
  const reversedPluginsPatch = overrideMethod("plugins", "listEnabledPlugins", (original, harness) =>
    original(harness).toReversed(),
  );
  expect(await runAndGetOutcomes(["P-192", "P-193"], reversedPluginsPatch)).toEqual(["pass", "pass"]);
});

test("the stdio requirements are inconclusive under a size limit, and not applicable without the transport", async () => {
  const sizeLimitPatch = overrideMethod("pluginInstalls", "getMaxPackageBytes", () => 16_384);
  const remoteOnly = overrideMethod("pluginInstalls", "supportsTransport", (_, transport) => transport !== "stdio");
  expect(await runAndGetOutcomes(["P-190"], sizeLimitPatch)).toEqual(["inconclusive"]);
  expect(await runAndGetOutcomes(["P-190"], remoteOnly)).toEqual(["not_applicable"]);
});
