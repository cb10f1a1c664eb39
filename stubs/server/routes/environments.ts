import { type Context, Hono } from "hono";
import { z } from "zod";
import { createEnvironmentInvalidError } from "../environments/errors.ts";
import type { Environment } from "../environments/types.ts";
import { type Env, parseJsonObject, readBytes, readJson, requireCapability } from "../http/context.ts";
import { type JsonObject, parseInput } from "../json.ts";

const FILE_PATH = "/:id/files/:path{.+}";
const DirectoryRequest = z.object({ path: z.string() });

/** Called after a body is read, so that the environment cannot be deleted in between. */
function getPathEnvironment(c: Context<Env, "/:id">): Environment {
  return c.env.services.environments.getEnvironment(c.var.caller, c.req.param("id"));
}

function sendEnvironment(c: Context<Env>, environment: Environment): Response {
  return c.json(c.env.services.environments.serializeEnvironment(environment));
}

function parseRepositoryImport(bytes: Uint8Array): JsonObject {
  try {
    return parseJsonObject(bytes);
  } catch {
    throw createEnvironmentInvalidError("An import sent as JSON must be an object that names a repository.");
  }
}

export const environmentRoutes = new Hono<Env>()
  .use(requireCapability("environments"))
  .get("/", (c) => {
    const { environments } = c.env.services;
    return c.json({
      environments: environments
        .listEnvironments(c.var.caller)
        .map((environment) => environments.serializeEnvironment(environment)),
    });
  })
  .post("/", async (c) =>
    sendEnvironment(c, c.env.services.environments.createEnvironment(c.var.caller, await readJson(c))),
  )
  .get("/runtimes", (c) => c.json(c.env.services.toolchain.listRuntimes()))
  .get("/packages/check", (c) =>
    c.json(c.env.services.toolchain.checkPackage(c.req.query("manager") ?? "", c.req.query("spec") ?? "")),
  )
  .get("/:id", (c) => sendEnvironment(c, getPathEnvironment(c)))
  .put("/:id", async (c) => {
    const bytes = await readBytes(c);
    const environment = getPathEnvironment(c);
    c.env.services.environments.updateEnvironment(environment, parseJsonObject(bytes));
    return sendEnvironment(c, environment);
  })
  .delete("/:id", (c) => {
    c.env.services.environments.deleteEnvironment(getPathEnvironment(c));
    return c.json({ id: c.req.param("id"), deleted: true });
  })
  .get("/:id/files", (c) => c.json(c.env.services.sources.serializeTree(getPathEnvironment(c))))
  .get(FILE_PATH, (c) => {
    const { sources, artifacts } = c.env.services;
    return artifacts.createDownloadResponse(
      c.req.param("path"),
      sources.readFile(getPathEnvironment(c), c.req.param("path")),
    );
  })
  .put(FILE_PATH, async (c) => {
    const bytes = await readBytes(c);
    return c.json(c.env.services.sources.writeFile(getPathEnvironment(c), c.req.param("path"), bytes));
  })
  .delete(FILE_PATH, (c) => c.json(c.env.services.sources.removePath(getPathEnvironment(c), c.req.param("path"))))
  .post("/:id/directories", async (c) => {
    const bytes = await readBytes(c);
    return c.json(
      c.env.services.sources.createDirectory(
        getPathEnvironment(c),
        parseInput(DirectoryRequest, parseJsonObject(bytes)).path,
      ),
    );
  })
  .post("/:id/import", async (c) => {
    const { imports } = c.env.services;
    const bytes = await readBytes(c);
    const environment = getPathEnvironment(c);
    if (/^application\/json\s*(;|$)/i.test(c.req.header("Content-Type") ?? ""))
      return imports.rejectRepositoryImport(parseRepositoryImport(bytes));
    const shouldReplace = ["1", "true"].includes(c.req.query("replace") ?? "");
    return c.json(imports.importArchive(environment, bytes, shouldReplace));
  })
  .post("/:id/build", (c) => {
    const { builds } = c.env.services;
    return c.json(builds.serializeBuild(getPathEnvironment(c), builds.startBuild(c.var.caller, getPathEnvironment(c))));
  })
  .get("/:id/builds/:version", (c) => {
    const { builds } = c.env.services;
    return c.json(
      builds.serializeBuild(getPathEnvironment(c), builds.getBuild(getPathEnvironment(c), c.req.param("version"))),
    );
  })
  .get("/:id/versions", (c) => {
    const environment = getPathEnvironment(c);
    const versions = c.env.services.builds.serializeSummaries(environment);
    return c.json({ id: environment.id, active: environment.active?.version ?? null, versions });
  })
  .post("/:id/versions/:version/activate", (c) => {
    c.env.services.builds.activateVersion(getPathEnvironment(c), c.req.param("version"));
    return sendEnvironment(c, getPathEnvironment(c));
  })
  .get("/:id/harnesses", (c) =>
    c.json({
      id: c.req.param("id"),
      harnesses: c.env.services.attachments.listAttachedHarnesses(c.var.caller, getPathEnvironment(c)),
    }),
  );
