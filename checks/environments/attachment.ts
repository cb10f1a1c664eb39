import {
  attachedHarnessProbe,
  harnessWithUnknownEnvironmentProbe,
  orphanedHarnessProbe,
  reattachedHarnessProbe,
  taskWithFailedEnvironmentProbe,
  taskWithUnbuiltEnvironmentProbe,
  taskWithUnknownEnvironmentProbe,
  unbuiltOverrideProbe,
} from "../support/environments/attach-probes.ts";
import { requireFailedBuild } from "../support/environments/build-helpers.ts";
import { failedFirstBuildProbe } from "../support/environments/build-probes.ts";
import { requireMountSupport } from "../support/environments/test-environment.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  requireSuccess,
  skipAssertion,
  type Target,
  throwInconclusive,
} from "../support/index.ts";

function expectNotFound(exchange: Exchange): void {
  expect(requireMountSupport(exchange)).toHaveError(404, "environment_not_found");
}

function expectNotReady(exchange: Exchange): void {
  expect(requireMountSupport(exchange)).toHaveError(409, "environment_not_ready");
}

function requireHarness({ harness }: Target): void {
  if (!harness) throwInconclusive("the server lists no harness to send a task to. Create one, or set --harness-id");
}

export default [
  defineCheck({
    id: "EN-05",
    title:
      "A harness stores its `environment` field; an unknown environment id returns 404, and a task on an unbuilt environment returns 409",
    uses: { harness: attachedHarnessProbe, unknown: harnessWithUnknownEnvironmentProbe, task: unbuiltOverrideProbe },
    verifies: {
      "environments.harness-field": ({ harness }) =>
        expect(requireSuccess(harness.read, "harnesses.get")).atField("environment").toEqual(harness.environment.id),
      "environments.harness-unknown-environment": ({ unknown }) => expectNotFound(unknown.exchange),
      "environments.task-unbuilt-environment environments.task-override": ({ task }) => expectNotReady(task),
    },
  }),
  defineCheck({
    id: "EN-06",
    title: "GET /v1/environments/{id}/harnesses lists the harnesses that reference the environment",
    uses: { harness: attachedHarnessProbe },
    verifies: {
      "environments.harnesses-list"({ harness: { id, listing } }) {
        expect(listing).toHaveStatus(200);
        expect(listing.getField("harnesses").pluckField("id")).toContain(id);
      },
    },
  }),
  defineCheck({
    id: "EN-140",
    title:
      "PUT /v1/harnesses/{id} changes or clears the `environment` field, and returns 404 environment_not_found for an unknown environment id",
    uses: { updates: reattachedHarnessProbe, created: harnessWithUnknownEnvironmentProbe },
    verifies: {
      "environments.harness-field"({ updates: { unbuiltEnvironmentUpdate, detachUpdate } }) {
        for (const { put } of [unbuiltEnvironmentUpdate, detachUpdate]) expect(put).toHaveSuccessStatus();
        if (unbuiltEnvironmentUpdate.put.ok)
          expect(unbuiltEnvironmentUpdate.read)
            .atField("environment")
            .toEqualSameField(unbuiltEnvironmentUpdate.put.requestJson);
        else skipAssertion("PUT /v1/harnesses/{id} did not return 2xx");
        if (detachUpdate.put.ok) expect(detachUpdate.read).atField("environment").toBeEmptyOrAbsent();
        else skipAssertion("PUT /v1/harnesses/{id} did not return 2xx");
      },
      "environments.harness-unknown-environment"({ updates: { harness, unknown }, created: { exchange, listing } }) {
        expectNotFound(unknown.put);
        if (!unknown.put.ok) expect(unknown.read).atField("environment").toEqualSameField(harness.created);
        else skipAssertion("the PUT with an unknown environment id returned 2xx");
        if (!exchange.ok && listing.ok)
          expect(listing.getField("harnesses").pluckField("name")).notToContain(exchange.requestJson.getField("name"));
      },
      "environments.harnesses-list"({ updates: { harness, unbuiltEnvironmentUpdate, detachUpdate } }) {
        requireSuccess(unbuiltEnvironmentUpdate.put, "environments.harness-field");
        expect(unbuiltEnvironmentUpdate.listing).toHaveStatus(200);
        expect(unbuiltEnvironmentUpdate.listing.getField("harnesses").pluckField("id")).toEqual([harness.id]);
        expect(unbuiltEnvironmentUpdate.listing.getField("harnesses.0")).toMatchFieldsIfPresent({
          name: unbuiltEnvironmentUpdate.read.getField("name"),
          base: unbuiltEnvironmentUpdate.read.getField("base"),
        });
        if (detachUpdate.put.ok) expect(detachUpdate.listing).atField("harnesses").toBeEmptyOrAbsent();
        else skipAssertion("the PUT that detaches the environment did not return 2xx");
      },
      "environments.task-unbuilt-environment"({ updates: { unbuiltEnvironmentUpdate, task } }) {
        requireSuccess(unbuiltEnvironmentUpdate.put, "environments.harness-field");
        expectNotReady(task);
      },
    },
  }),
  defineCheck({
    id: "EN-141",
    title:
      "POST /v1/responses returns 404 for an unknown environment and 409 for an unbuilt one, also when `stream` or `background` is true",
    uses: { unknown: taskWithUnknownEnvironmentProbe, unbuilt: taskWithUnbuiltEnvironmentProbe },
    verifies: {
      "environments.task-unknown-environment"({ unknown }, target) {
        requireHarness(target);
        expectNotFound(unknown.blocking);
      },
      "environments.task-unbuilt-environment"({ unbuilt }, target) {
        requireHarness(target);
        expectNotReady(unbuilt.blocking);
      },
      "environments.task-refused-before-start"({ unknown, unbuilt }, target) {
        requireHarness(target);
        for (const mode of ["streamed", "background"] as const) {
          expectNotFound(unknown[mode]);
          expectNotReady(unbuilt[mode]);
        }
      },
    },
  }),
  defineCheck({
    id: "EN-142",
    title: "A task on an environment whose first build is running or has failed returns 409 environment_not_ready",
    uses: { build: failedFirstBuildProbe, task: taskWithFailedEnvironmentProbe },
    verifies: {
      "environments.task-unbuilt-environment"({ build, task }, target) {
        requireHarness(target);
        requireFailedBuild(build);
        for (const exchange of [build.task, task]) expectNotReady(exchange);
      },
    },
  }),
  defineCheck({
    id: "EN-143",
    title:
      "After an environment is deleted, a harness still references its id, and POST /v1/responses on that harness returns 404 environment_not_found",
    uses: { orphan: orphanedHarnessProbe },
    verifies: {
      "environments.delete-keeps-harness-reference"({ orphan: { harness, deleted, read } }) {
        expect(deleted).toHaveSuccessStatus();
        expect(read).toHaveStatus(200).atField("environment").toEqualSameField(harness.created.requestJson);
      },
      "environments.task-after-delete"({ orphan: { deleted, tasks } }) {
        requireSuccess(deleted, "environments.delete-keeps-harness-reference");
        for (const exchange of Object.values(tasks)) expectNotFound(exchange);
      },
    },
  }),
];
