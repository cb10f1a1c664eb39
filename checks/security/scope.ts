import {
  defineCheck,
  expect,
  hasTerminalStatus,
  isFailedWithoutError,
  markOptional,
  skipAssertion,
  throwInconclusive,
} from "../support/index.ts";
import {
  type CrossPrincipalAccess,
  environmentAccessProbe,
  foreignContinuationsProbe,
  foreignEnvironmentHarnessesProbe,
  foreignEnvironmentTaskProbe,
  foreignHarnessTaskProbe,
  foreignUploadTaskProbe,
  harnessAccessProbe,
  memoryAccessProbe,
  responseAccessProbe,
  sessionAccessProbe,
} from "./cross-principal-probes.ts";
import type { AccessAttempt } from "./cross-principal-requests.ts";
import {
  expectIndistinguishable,
  expectNotFound,
  expectNotFoundCode,
  expectResourceUnchanged,
  expectUnlisted,
} from "./not-found-assertions.ts";
import { ownedArtifactProbe, ownedTaskProbe } from "./owned-resource-probes.ts";
import { distinctPrincipalsProbe, requireDistinctPrincipals } from "./principals.ts";

function isResourceDeletion({ real }: AccessAttempt): boolean {
  return /^DELETE .*\}$/.test(real.route ?? "");
}

function expectUnreadable(resource: CrossPrincipalAccess): void {
  expectNotFound(resource.reads);
  expectUnlisted(resource);
}

function expectUnwritable(resource: CrossPrincipalAccess, writes = resource.writes): void {
  expectNotFound(writes);
  expectResourceUnchanged(resource);
}

export default [
  defineCheck({
    id: "A-150",
    title: "Reading or deleting another principal's response returns 404",
    uses: { response: responseAccessProbe },
    verifies: {
      "security.scope-response": ({ response }) => expectUnreadable(response),
      "architecture.cross-principal-delete": ({ response }) =>
        expectUnwritable(response, response.writes.filter(isResourceDeletion)),
      "security.scope-every-operation": ({ response }) => expectNotFound(response.writes),
    },
  }),
  defineCheck({
    id: "A-151",
    title: "Reading, sharing or deleting another principal's session returns 404, and the session is not listed",
    uses: { session: sessionAccessProbe },
    verifies: {
      "security.scope-session architecture.scope-to-creator": ({ session }) => expectUnreadable(session),
      "architecture.cross-principal-delete": ({ session }) => expectNotFound(session.writes.filter(isResourceDeletion)),
      "security.scope-every-operation": ({ session }) => expectUnwritable(session),
    },
  }),
  defineCheck({
    id: "A-152",
    title: "Cancelling another principal's response or session returns 404 and does not stop the task",
    uses: { task: ownedTaskProbe, distinctPrincipals: distinctPrincipalsProbe },
    verifies: {
      "architecture.cross-principal-cancel"({ task: { running, cancels, readAfterCancel }, distinctPrincipals }) {
        requireDistinctPrincipals(distinctPrincipals);
        expectNotFound(cancels);
        if (hasTerminalStatus(running) && !isFailedWithoutError(running))
          throwInconclusive(
            "the task ended before the cancel requests were sent. Use a harness whose tasks take longer",
            running,
          );
        if (!cancels.some(({ real }) => real.ok)) expect(readAfterCancel).atField("status").notToEqual("cancelled");
        else skipAssertion("a cancel request with the second API key returned 2xx");
      },
    },
  }),
  defineCheck({
    id: "A-153",
    title: "A task with another principal's previous_response_id returns 404 response_not_found",
    uses: { attempts: foreignContinuationsProbe },
    verifies: {
      "architecture.cross-principal-continue": ({ attempts }) => expectNotFoundCode("response_not_found", ...attempts),
    },
  }),
  defineCheck({
    id: "A-154",
    title: "Listing or downloading another principal's artifact returns 404",
    uses: { artifact: ownedArtifactProbe, distinctPrincipals: distinctPrincipalsProbe },
    verifies: {
      "files.foreign-artifact-404"({ artifact, distinctPrincipals }) {
        requireDistinctPrincipals(distinctPrincipals);
        expectNotFound(artifact.reads);
      },
    },
  }),
  defineCheck({
    id: "A-155",
    title: "A task with another principal's file_id returns 404 file_not_found",
    uses: { attempt: foreignUploadTaskProbe },
    verifies: { "files.foreign-upload-404": ({ attempt }) => expectNotFoundCode("file_not_found", attempt) },
  }),
  defineCheck({
    id: "A-156",
    title:
      "Reading, updating, deleting or running another principal's harness returns 404, and the harness is not listed",
    uses: { harness: harnessAccessProbe, task: markOptional(foreignHarnessTaskProbe) },
    verifies: {
      "security.scope-harness": ({ harness }) => expectNotFound(harness.reads),
      "harnesses.list-scoped": ({ harness }) => expectUnlisted(harness),
      "security.scope-every-operation": ({ harness }) => expectUnwritable(harness),
      "tasks.foreign-harness": ({ task }) => {
        if (task) expectNotFoundCode("harness_not_found", task);
        else skipAssertion("the task request with the second API key was not sent");
      },
    },
  }),
  defineCheck({
    id: "A-157",
    title:
      "Reading, updating, deleting or using another principal's environment returns 404, and the environment is not listed",
    uses: {
      environment: environmentAccessProbe,
      task: markOptional(foreignEnvironmentTaskProbe),
      harnesses: markOptional(foreignEnvironmentHarnessesProbe),
    },
    verifies: {
      "environments.scope"({ environment }) {
        expectUnreadable(environment);
        expectUnwritable(environment);
      },
      "environments.task-foreign-environment": ({ task }) => {
        if (task) expectNotFoundCode("environment_not_found", task);
        else skipAssertion("the task request with the second API key was not sent");
      },
      "environments.harness-foreign-environment": ({ harnesses }) => {
        if (harnesses) expectNotFoundCode("environment_not_found", ...harnesses);
        else skipAssertion("the harness requests with the second API key were not sent");
      },
    },
  }),
  defineCheck({
    id: "A-158",
    title: "Reading, updating or deleting a memory without a grant returns 404, and the memory is not listed",
    uses: { memory: memoryAccessProbe },
    verifies: {
      "memories.no-grant-no-access"({ memory }) {
        expectNotFound(memory.reads);
        expectUnwritable(memory);
      },
      "memories.list-hides-unprivileged": ({ memory }) => expectUnlisted(memory),
    },
  }),
  defineCheck({
    id: "A-159",
    title: "Another principal's object returns the same status, error.code and message as an unknown id",
    uses: {
      response: markOptional(responseAccessProbe),
      session: markOptional(sessionAccessProbe),
      artifact: markOptional(ownedArtifactProbe),
      harness: markOptional(harnessAccessProbe),
      environment: markOptional(environmentAccessProbe),
      memory: markOptional(memoryAccessProbe),
      distinctPrincipals: distinctPrincipalsProbe,
    },
    verifies: {
      "architecture.out-of-scope-404"({ distinctPrincipals, artifact, ...objects }) {
        requireDistinctPrincipals(distinctPrincipals);
        const attemptsByResource = Object.values(objects).map((access) =>
          access ? [...access.reads, ...access.writes] : [],
        );
        // An object that the second key can access is reported by the check for that resource type.
        const rejectedAttemptGroups = [...attemptsByResource, artifact?.reads ?? []].filter(
          (attempts) => !attempts.some(({ real }) => real.ok),
        );
        for (const attempt of rejectedAttemptGroups.flat()) expectIndistinguishable(attempt);
      },
    },
  }),
];
