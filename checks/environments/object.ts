import {
  deleteProjectProbe,
  describedEnvironmentProbe,
  duplicateEnvironmentNameProbe,
  invalidEnvironmentNamesProbe,
  projectReadProbe,
  updatedEnvironmentProbe,
} from "../support/environments/object-probes.ts";
import { projectEnvironmentProbe } from "../support/environments/probes.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  markOptional,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  throwBlocked,
} from "../support/index.ts";
import { declaredPackagesProbe, REPLACEMENT_PACKAGES, updatedPackagesProbe } from "./declaration-probes.ts";

function expectTextFields(read: ObservedValue, write: Exchange): void {
  for (const field of ["name", "description", "entry"]) expect(read).atField(field).toEqualSameField(write.requestJson);
}

function requireListedValues(listing: Exchange, field: string): ObservedValue {
  const values = requireSuccess(listing, "environments.list").getField("environments").pluckField(field);
  return values.isPresent ? values : throwBlocked("environments.list", listing.getField("environments"), "an array");
}

export default [
  defineCheck({
    id: "EN-01",
    title:
      'POST /v1/environments returns an environment with status "empty", no version, and an absolute `mount` path that ends in its `slug`',
    uses: { project: projectEnvironmentProbe, read: projectReadProbe },
    verifies: {
      "environments.create": ({ project }) => expect(project.created).toHaveStatus(200).toMatchSchema("Environment"),
      "environments.create-starts-empty"({ project: { created } }) {
        expect(created).atField("status").toEqual("empty");
        expect(created).atField("version").toBeEmptyOrAbsent();
      },
      "environments.mount-reported"({ project: { created } }) {
        const mountPath = created.getField("mount");
        expect(mountPath).toStartWith("/");
        expect(mountPath.deriveValue("last segment", mountPath.string?.split("/").findLast(Boolean))).toEqual(
          created.getField("slug"),
        );
      },
      "environments.get"({ project, read }) {
        expect(read).toHaveStatus(200).toMatchSchema("Environment");
        for (const field of ["id", "slug", "mount"]) expect(read).atField(field).toEqualSameField(project.created);
      },
    },
  }),
  defineCheck({
    id: "EN-102",
    title:
      "GET /v1/environments/{id} returns the `name`, `description` and `entry` fields as created, and GET /v1/environments lists the environment",
    uses: { environment: describedEnvironmentProbe },
    verifies: {
      "environments.client-fields-round-trip"({ environment: { created, read } }) {
        for (const exchange of [created, requireSuccess(read, "environments.get")]) expectTextFields(exchange, created);
      },
      "environments.slug-derived": ({ environment }) =>
        expect(environment.created)
          .atField("slug")
          .toMatch(/^(?!\.\.?$)[^/]+$/, "one path segment"),
      "environments.create-starts-empty"({ environment: { read } }) {
        expect(requireSuccess(read, "environments.get")).atField("status").toEqual("empty");
        for (const field of ["version", "latestVersion", "build", "versions"])
          expect(read).atField(field).toBeEmptyOrAbsent();
      },
      "environments.list"({ environment: { id, created, listing } }) {
        expect(listing).toHaveStatus(200).toMatchSchema("EnvironmentList");
        expect(listing.getField("environments").findItem("id", id)).atField("name").toEqualSameField(created);
      },
    },
  }),
  defineCheck({
    id: "EN-103",
    title: "GET /v1/environments/{id} returns the declared packages and runtime.python that were sent",
    uses: { packages: declaredPackagesProbe, environment: describedEnvironmentProbe },
    verifies: {
      "environments.declared-packages"({ packages: { specs, read } }) {
        for (const { manager, spec, name, version } of specs) {
          const declaredPackages = requireSuccess(read, "environments.get").getField(["declared", manager]);
          expect(declaredPackages.pluckField("spec")).toEqual([spec]);
          expect(declaredPackages).atField("0.name").toEqual(name);
          if (version) expect(declaredPackages).atField("0.version").toEqual(version);
          else skipAssertion("the package has no pinned version");
        }
      },
      "environments.runtime-python"({ environment: { created, read } }) {
        if (!created.requestJson.getField("runtime").isPresent)
          return skipAssertion("the create request had no runtime field");
        expect(requireSuccess(read, "environments.get"))
          .atField("runtime.python")
          .toEqualSameField(created.requestJson);
      },
    },
  }),
  defineCheck({
    id: "EN-104",
    title:
      "PUT /v1/environments/{id} updates `name`, `description` and `entry`, and changes the declared packages only if the body has `packages`",
    uses: { update: updatedEnvironmentProbe, packages: markOptional(updatedPackagesProbe) },
    verifies: {
      "environments.update"({ update: { before, updated, read } }) {
        expect(updated).toHaveStatus(200).atField("id").toEqualSameField(requireSuccess(before, "environments.get"));
        for (const exchange of updated.ok ? [updated, read] : []) expectTextFields(exchange, updated);
      },
      "environments.declared-kept-when-omitted"({ packages }) {
        if (packages?.before.getField("declared").isPresent)
          expect(packages.readAfterOmission).atField("declared").toEqualSameField(packages.before);
        else skipAssertion("declared was absent before the update");
      },
      "environments.declared-packages"({ packages }) {
        if (packages)
          expect(packages.replaced.getField("declared.pip").pluckField("spec")).toEqual(REPLACEMENT_PACKAGES.pip);
        else skipAssertion("the package update was not sent");
      },
    },
  }),
  defineCheck({
    id: "EN-106",
    title: "POST /v1/environments returns 422 for a name that yields no valid slug, and 409 for a slug in use",
    uses: { names: invalidEnvironmentNamesProbe },
    verifies: {
      "environments.name-needs-segment"({ names }) {
        for (const exchange of names.emptySlugCreates) expect(exchange).toHaveError(422, "environment_invalid");
      },
      "environments.slug-taken": ({ names }) =>
        expect(names.duplicateNameCreate).toHaveError(409, "environment_exists"),
      "environments.name-needs-segment environments.slug-taken"({
        names: { emptySlugCreates, duplicateNameCreate, listing, description },
      }) {
        if ([...emptySlugCreates, duplicateNameCreate].some((exchange) => exchange.ok))
          return skipAssertion("an invalid create request returned 2xx");
        expect(requireListedValues(listing, "description")).notToContain(description);
      },
      "environments.name-first-character": ({ names }) =>
        expect(names.leadingDashCreate).toHaveError(422, "environment_invalid"),
    },
  }),
  defineCheck({
    id: "EN-108",
    title: "After a rename, the environment's original slug is not assigned to a new environment",
    uses: { duplicateNames: duplicateEnvironmentNameProbe },
    verifies: {
      "environments.slug-taken"({ duplicateNames: { slug, exchanges } }) {
        // Slug derivation is server-defined, so a name that produces a different slug may be accepted.
        for (const exchange of exchanges) {
          if (exchange.ok) expect(exchange).atField("slug").notToEqual(slug);
          else expect(exchange).toHaveError(409, "environment_exists");
        }
      },
    },
  }),
  defineCheck({
    id: "EN-08",
    title: "GET /v1/environments/{id} returns 404 after DELETE",
    uses: { deletion: deleteProjectProbe },
    verifies: { "environments.delete": ({ deletion }) => expect(deletion.read).toHaveStatus(404) },
  }),
  defineCheck({
    id: "EN-107",
    title:
      "DELETE /v1/environments/{id} returns `deleted: true` and removes the environment's files, versions and builds",
    uses: { deletion: deleteProjectProbe },
    verifies: {
      "environments.delete"({ deletion: { id, deleted, read, subresourceReads, listing } }) {
        expect(deleted).toHaveStatus(200).toMatchFields({ deleted: true, id });
        expect(read).toHaveError(404, "environment_not_found");
        for (const exchange of subresourceReads) expect(exchange).toHaveStatus(404);
        expect(requireListedValues(listing, "id")).notToContain(id);
      },
    },
  }),
];
