import { skipWithoutCapability } from "../../../src/definition/gates.ts";
import { createHarness, type TestHarness, tryCreateHarness } from "../harnesses/test-harness.ts";
import { createUnknownId, defineProbe, type Exchange, type TargetClient } from "../index.ts";
import { failedFirstBuildProbe } from "./build-probes.ts";
import { firstBuildProbe, otherEnvironmentBuildProbe, projectEnvironmentProbe } from "./probes.ts";
import { createEnvironment, type TestEnvironment } from "./test-environment.ts";

export function createHarnessWithEnvironment(server: TargetClient, { id }: TestEnvironment): Promise<TestHarness> {
  return createHarness(server, "attached", { environment: id }, "environments.harness-field");
}

/** Sends the task in every mode, because streamed and background tasks are more likely to be rejected too late. */
async function sendTaskInEachMode(server: TargetClient, metadata: Record<string, unknown>): Promise<ExchangesByMode> {
  return {
    blocking: await server.sendTaskExpectingRejection({ metadata }),
    streamed: await server.sendTaskExpectingRejection({ metadata, stream: true }),
    background: await server.sendTaskExpectingRejection({ metadata, background: true }),
  };
}

type ExchangesByMode = Record<"blocking" | "streamed" | "background", Exchange>;

export const otherHarnessProbe = defineProbe({
  reads: { other: otherEnvironmentBuildProbe },
  notApplicableIf: skipWithoutCapability("harness_management"),
  run: (server, { other }) => createHarnessWithEnvironment(server, other.environment),
});

export const attachedHarnessProbe = defineProbe({
  reads: { project: projectEnvironmentProbe },
  notApplicableIf: skipWithoutCapability("harness_management"),
  async run(server, { project }) {
    const harness = await createHarnessWithEnvironment(server, project);
    const harnessRead = await server.get(harness.path);
    const listing = await server.pollUntil(
      `${project.path}/harnesses`,
      (list) => list.getField("harnesses").findItem("id", harness.id).isPresent,
    );
    return { ...harness, environment: project, read: harnessRead, listing };
  },
});

const unbuiltEnvironmentProbe = defineProbe({ run: (server) => createEnvironment(server, "unbuilt") });

export const harnessWithUnknownEnvironmentProbe = defineProbe({
  async run(server) {
    const exchange = await tryCreateHarness(server, "dangling", { environment: createUnknownId("henv_") });
    return { exchange, listing: await server.get("/v1/harnesses") };
  },
});

/** The harness's environment is built, so only the metadata.environment override can cause a rejection. */
export const unbuiltOverrideProbe = defineProbe({
  reads: { harness: attachedHarnessProbe, built: firstBuildProbe, unbuilt: unbuiltEnvironmentProbe },
  run: (server, { harness, unbuilt }) =>
    server.sendTaskExpectingRejection({ metadata: { harness_id: harness.id, environment: unbuilt.id } }),
});

export const taskWithUnknownEnvironmentProbe = defineProbe({
  run: (server) => sendTaskInEachMode(server, { environment: createUnknownId("henv_") }),
});

export const taskWithUnbuiltEnvironmentProbe = defineProbe({
  reads: { unbuilt: unbuiltEnvironmentProbe },
  run: (server, { unbuilt }) => sendTaskInEachMode(server, { environment: unbuilt.id }),
});

export const taskWithFailedEnvironmentProbe = defineProbe({
  reads: { build: failedFirstBuildProbe },
  run: (server, { build }) => server.sendTaskExpectingRejection({ metadata: { environment: build.environment.id } }),
});

/** Updates a harness's `environment` to an unknown id, then to another environment, then to "". */
export const reattachedHarnessProbe = defineProbe({
  reads: { unbuilt: unbuiltEnvironmentProbe, attached: attachedHarnessProbe },
  async run(server, { unbuilt, attached }) {
    const harness = await createHarnessWithEnvironment(server, attached.environment);
    const setHarnessEnvironment = async (
      environment: string,
    ): Promise<Record<"put" | "read" | "listing", Exchange>> => {
      const putExchange = await server.put(harness.path, { ...harness.body, environment });
      const isCurrent = (listing: Exchange): boolean =>
        !putExchange.ok ||
        !listing.ok ||
        listing.getField("harnesses").findItem("id", harness.id).isPresent === (environment === unbuilt.id);
      return {
        put: putExchange,
        read: await server.get(harness.path),
        listing: await server.pollUntil(`${unbuilt.path}/harnesses`, isCurrent),
      };
    };
    const unknownEnvironmentUpdate = await setHarnessEnvironment(createUnknownId("henv_"));
    const unbuiltEnvironmentUpdate = await setHarnessEnvironment(unbuilt.id);
    const task = await server.sendTaskExpectingRejection({ metadata: { harness_id: harness.id } });
    return {
      harness,
      unknown: unknownEnvironmentUpdate,
      unbuiltEnvironmentUpdate,
      task,
      detachUpdate: await setHarnessEnvironment(""),
    };
  },
});

export const orphanedHarnessProbe = defineProbe({
  async run(server) {
    const environment = await createEnvironment(server, "deleted");
    const harness = await createHarnessWithEnvironment(server, environment);
    const deleteExchange = await server.delete(environment.path);
    if (deleteExchange.ok) await server.pollUntilNotFound(environment.path);
    const harnessRead = await server.get(harness.path);
    return {
      harness,
      deleted: deleteExchange,
      read: harnessRead,
      tasks: await sendTaskInEachMode(server, { harness_id: harness.id }),
    };
  },
});
