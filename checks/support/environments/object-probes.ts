import {
  createNonce,
  defineProbe,
  type Exchange,
  markOptional,
  type TargetClient,
  throwInconclusive,
} from "../index.ts";
import { attachedHarnessProbe } from "./attach-probes.ts";
import { projectEnvironmentProbe } from "./probes.ts";
import { createEnvironment, ENVIRONMENTS_PATH, requireBackendSuccess } from "./test-environment.ts";
import { runtimesProbe } from "./toolchain-probes.ts";

function buildTextFields(server: TargetClient, label: string): object {
  const name = server.createResourceName(`${label} Ünï / Studio`);
  return {
    name,
    description: `Première ligne.\n"${createNonce()}" <雪>`,
    entry: `python3 run.py --episode '<${createNonce()}>'`,
  };
}

export const projectReadProbe = defineProbe({
  reads: { project: projectEnvironmentProbe },
  run: (server, { project }) => server.get(project.path),
});

export const describedEnvironmentProbe = defineProbe({
  reads: { runtimes: markOptional(runtimesProbe) },
  async run(server, { runtimes }) {
    const pythonVersion = runtimes?.getField("python.0").string;
    const fields = { ...buildTextFields(server, "described"), runtime: pythonVersion && { python: pythonVersion } };
    const environment = await createEnvironment(server, "described", fields);
    const listing = await server.pollUntil(
      ENVIRONMENTS_PATH,
      (list) => list.getField("environments").findItem("id", environment.id).isPresent,
    );
    return { ...environment, read: await server.get(environment.path), listing };
  },
});

export const updatedEnvironmentProbe = defineProbe({
  changes: { environment: describedEnvironmentProbe },
  async run(server, { environment }) {
    const updateExchange = await server.put(environment.path, buildTextFields(server, "renamed"));
    const environmentRead = await server.get(environment.path);
    return { created: environment.created, before: environment.read, updated: updateExchange, read: environmentRead };
  },
});

/** Unused names that probably produce the slug of a renamed environment. */
export const duplicateEnvironmentNameProbe = defineProbe({
  reads: { update: updatedEnvironmentProbe },
  async run(server, { update: { created } }) {
    const name = created.requestJson.getField("name").string;
    const createWithSuffix = (suffix: string): Promise<Exchange> =>
      server.post(ENVIRONMENTS_PATH, { name: `${name}${suffix}` });
    return { slug: created.getField("slug"), exchanges: [await createWithSuffix(""), await createWithSuffix("!")] };
  },
});

export const invalidEnvironmentNamesProbe = defineProbe({
  reads: { project: projectEnvironmentProbe },
  async run(server, { project }) {
    const description = server.createResourceName("refused");
    const createWithName = (name: unknown): Promise<Exchange> => server.post(ENVIRONMENTS_PATH, { name, description });
    const emptySlugCreates = [await createWithName("///"), await createWithName("!!!")];
    const duplicateNameCreate = await createWithName(project.created.requestJson.getField("name").value);
    const listing = await server.get(ENVIRONMENTS_PATH);
    const leadingDashCreate = await server.post(ENVIRONMENTS_PATH, { name: `-${server.createResourceName("dashed")}` });
    return {
      emptySlugCreates,
      duplicateNameCreate,
      leadingDashCreate,
      listing,
      description,
    };
  },
});

/** Deletes the project, with all the versions that the run has built. */
export const deleteProjectProbe = defineProbe({
  deletes: { project: projectEnvironmentProbe, harness: markOptional(attachedHarnessProbe) },
  async run(server, { project, harness }) {
    if (harness) await server.delete(harness.path);
    const request = { method: "DELETE", path: project.path };
    const isIdle = ({ errorCode }: Exchange): boolean => errorCode !== "environment_busy";
    const exchange = await server.pollWithTimeout(server.taskTimeoutMs, request, isIdle);
    if (!isIdle(exchange) && (await server.get(project.path)).getField("status").value === "building")
      throwInconclusive(
        "a build is still running, so the environment cannot be deleted. Raise --task-timeout",
        exchange,
      );
    const deleteExchange = requireBackendSuccess(exchange, "environments.delete");
    const environmentRead = await server.pollUntilNotFound(project.path);
    const subresourceReads = await Promise.all(
      ["files", "versions", "builds/1"].map((subresource) =>
        server.pollUntilNotFound(`${project.path}/${subresource}`),
      ),
    );
    return {
      id: project.id,
      deleted: deleteExchange,
      read: environmentRead,
      subresourceReads,
      listing: await server.pollUntil(
        ENVIRONMENTS_PATH,
        (list) => !list.getField("environments").findItem("id", project.id).isPresent,
      ),
    };
  },
});
