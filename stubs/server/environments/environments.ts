import { z } from "zod";
import { generateId } from "../../../fixture/ids.ts";
import type { Caller } from "../access/auth.ts";
import { ApiError } from "../errors.ts";
import { type JsonObject, parseInput } from "../json.ts";
import { Service } from "../service.ts";
import { createEnvironmentInvalidError } from "./errors.ts";
import type { Environment, EnvironmentSettings } from "./types.ts";

const MAX_SLUG_LENGTH = 64;
const packageSpecsSchema = z.array(z.string()).default([]);

const EnvironmentBodySchema = z.object({
  name: z.string(),
  description: z.string().nullish(),
  entry: z.string().nullish(),
  packages: z.object({ pip: packageSpecsSchema, npm: packageSpecsSchema, apt: packageSpecsSchema }).nullish(),
  runtime: z.object({ python: z.string().default("") }).nullish(),
});

export class EnvironmentService extends Service {
  readonly byId = new Map<string, Environment>();

  getEnvironment(caller: Caller, id: string, param?: string): Environment {
    return this.services.scope.requireVisible(caller, this.byId.get(id), "environment", param);
  }

  listEnvironments(caller: Caller): Environment[] {
    return [...this.byId.values()].filter((environment) =>
      this.services.scope.isVisibleTo(caller, environment, "environment"),
    );
  }

  createEnvironment(caller: Caller, body: JsonObject): Environment {
    const settings = this.parseSettings(body);
    const slug = this.buildSlug(settings.name);
    this.requireUniqueSlug(caller, slug);
    const timestamps = { createdAt: this.getNowMs(), updatedAt: this.getNowMs() };
    const identity = { id: generateId("henv_"), owner: caller.principal, slug };
    const environment: Environment = { ...identity, settings, source: new Map(), builds: [], ...timestamps };
    this.byId.set(environment.id, environment);
    return environment;
  }

  updateEnvironment(environment: Environment, body: JsonObject): void {
    environment.settings = this.parseSettings(body, environment.settings);
    this.updateTimestamp(environment);
  }

  updateTimestamp(environment: Environment): void {
    environment.updatedAt = this.getNowMs();
  }

  /** A field that is left out keeps its value. */
  parseSettings(body: JsonObject, previous?: EnvironmentSettings): EnvironmentSettings {
    const { toolchain } = this.services;
    // A GET returns `packages` as an array of installed packages. Sending that array back declares nothing.
    const fields = parseInput(EnvironmentBodySchema, {
      ...body,
      packages: Array.isArray(body.packages) ? undefined : body.packages,
    });
    this.requireValidName(fields.name);
    const pythonVersion = fields.runtime?.python ?? previous?.python ?? "";
    toolchain.requirePython(pythonVersion);
    return {
      name: fields.name,
      description: fields.description ?? previous?.description ?? "",
      entry: fields.entry ?? previous?.entry ?? "",
      declared:
        previous && !fields.packages ? previous.declared : toolchain.parseDeclaredPackages(fields.packages ?? {}),
      python: pythonVersion,
    };
  }

  requireValidName(name: string): void {
    if (/^[\p{L}\p{N}]/u.test(name) && this.buildSlug(name)) return;
    throw createEnvironmentInvalidError(
      "A name must begin with a letter or digit, and hold one from a-z or 0-9.",
      "name",
    );
  }

  buildSlug(name: string): string {
    const segments = name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
    return segments.join("-").slice(0, MAX_SLUG_LENGTH);
  }

  /** Slugs are unique per principal, so the 409 reveals nothing about another principal. */
  requireUniqueSlug(caller: Caller, slug: string): void {
    if (!this.listEnvironments(caller).some((other) => other.slug === slug)) return;
    throw new ApiError(409, "environment_exists", `Another environment has the slug ${slug}.`, { param: "name" });
  }

  deleteEnvironment(environment: Environment): void {
    this.services.builds.requireIdle(environment);
    this.byId.delete(environment.id);
  }

  getMountPath(environment: Environment): string {
    return `/env/${environment.slug}`;
  }

  getStatus({ builds, active }: Environment): string {
    const latestBuildStatus = builds.at(-1)?.status ?? "empty";
    return active && latestBuildStatus !== "building" ? "ready" : latestBuildStatus;
  }

  serializeEnvironment(environment: Environment): JsonObject {
    const { builds, sources } = this.services;
    const { id, slug, settings, active, createdAt, updatedAt } = environment;
    const latestBuild = environment.builds.at(-1);
    return {
      id,
      object: "environment",
      name: settings.name,
      slug,
      description: settings.description,
      entry: settings.entry,
      status: this.getStatus(environment),
      mount: this.getMountPath(environment),
      version: active?.version ?? null,
      latestVersion: latestBuild?.version ?? null,
      files: sources.getSourceSize(environment),
      packages: active?.packages ?? [],
      declared: settings.declared,
      runtime: { python: settings.python },
      versions: builds.serializeSummaries(environment),
      build: latestBuild ? builds.serializeSummary(latestBuild) : null,
      createdAt,
      updatedAt,
    };
  }
}
