import {
  parseCreatedEnvironment,
  requireBackendSuccess,
  type TestEnvironment,
  tryCreateEnvironment,
} from "../support/environments/test-environment.ts";
import { checkPackage, runtimesProbe } from "../support/environments/toolchain-probes.ts";
import {
  defineProbe,
  type Exchange,
  INVALID_BODY_STATUSES,
  markOptional,
  type TargetClient,
  throwInconclusive,
} from "../support/index.ts";

/** Maps each package manager to its package specs. */
type PackageSpecsByManager = Record<string, string[]>;

/** Published packages, because a server may look them up. They are never installed: the environment is not built. */
const DECLARED_PACKAGES = [
  { manager: "pip", spec: "six==1.17.0", name: "six", version: "1.17.0" },
  { manager: "npm", spec: "@types/ms@0.7.34", name: "@types/ms", version: "0.7.34" },
  { manager: "apt", spec: "hello", name: "hello", version: undefined },
];
export const REPLACEMENT_PACKAGES = { pip: ["idna"], npm: [], apt: [] };

async function isPublished(server: TargetClient, manager: string, spec: string): Promise<boolean> {
  const exchange = await checkPackage(server, manager, spec);
  return exchange.getField("exists").value === true && !exchange.getField("error").string;
}

/** A server may reject a package that its registry lacks. Only its package check endpoint can confirm that cause. */
async function requirePackagesAccepted(
  server: TargetClient,
  exchange: Exchange,
  packages: PackageSpecsByManager,
): Promise<Exchange> {
  if (INVALID_BODY_STATUSES.includes(exchange.status)) {
    const lookups = Object.entries(packages).flatMap(([manager, specs]) =>
      specs.map((spec) => isPublished(server, manager, spec)),
    );
    if ((await Promise.all(lookups)).includes(false)) {
      throwInconclusive(
        "the server rejected the environment's `packages` field, possibly because its registries lack those packages. Give the server access to the public registries",
        exchange,
      );
    }
  }
  return requireBackendSuccess(exchange, "environments.declared-packages");
}

export async function createEnvironmentWithPackages(
  server: TargetClient,
  label: string,
  packages: PackageSpecsByManager,
): Promise<TestEnvironment> {
  return parseCreatedEnvironment(
    server,
    await requirePackagesAccepted(server, await tryCreateEnvironment(server, label, { packages }), packages),
  );
}

export const declaredPackagesProbe = defineProbe({
  reads: { runtimes: markOptional(runtimesProbe) },
  async run(server, { runtimes }) {
    const specs = DECLARED_PACKAGES.filter(
      ({ manager }) => manager !== "apt" || runtimes?.getField("apt").value === true,
    );
    const packages = Object.fromEntries(specs.map(({ manager, spec }) => [manager, [spec]]));
    const environment = await createEnvironmentWithPackages(server, "declared", packages);
    return { environment, specs, read: await server.get(environment.path) };
  },
});

/** One update that omits `packages`, and one that replaces them. */
export const updatedPackagesProbe = defineProbe({
  changes: { first: declaredPackagesProbe },
  async run(server, { first: { environment, read: before } }) {
    const name = server.createResourceName("redeclared");
    requireBackendSuccess(await server.put(environment.path, { name }), "environments.update");
    const environmentRead = await server.get(environment.path);
    await requirePackagesAccepted(
      server,
      await server.put(environment.path, { name, packages: REPLACEMENT_PACKAGES }),
      REPLACEMENT_PACKAGES,
    );
    return { before, readAfterOmission: environmentRead, replaced: await server.get(environment.path) };
  },
});
