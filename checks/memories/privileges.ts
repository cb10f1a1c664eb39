import {
  type Check,
  defineCheck,
  type Exchange,
  expect,
  type Probe,
  requireSuccess,
  skipAssertion,
} from "../support/index.ts";
import { expectPrivileges, PRIVILEGES } from "../support/memories/memory-assertions.ts";
import { isUnsupportedOptionalEndpoint } from "../support/memories/record-assertions.ts";
import { expectStateUnchanged } from "./memory-state.ts";
import {
  createPrivilegeProbe,
  deletePrivilegeProbe,
  type PrivilegeTestResult,
  readerFileDownloadProbe,
  readerOperationsProbe,
  readPrivilegeProbe,
  secondMemberChildProbe,
  updateDescriptionPrivilegeProbe,
  updateStructurePrivilegeProbe,
  writePrivilegeProbe,
} from "./privileges-probes.ts";

function expectPermitted(exchange: Exchange): void {
  const isDenied = exchange.status === 403 || exchange.errorCode === "memory_not_found";
  expect(exchange).toHaveStatusMatching(
    "no 403 or memory_not_found, because the caller has the privilege",
    () => !isDenied,
  );
}

function expectPrivilegeEnforced({ rejected, before, after, permitted }: PrivilegeTestResult): void {
  for (const exchange of rejected.filter((candidate) => !isUnsupportedOptionalEndpoint(candidate)))
    expect(exchange).toHaveStatus(403, 404);
  expectStateUnchanged(before, after);
  permitted.forEach(expectPermitted);
}

/** Ignores successful requests: the requirement for each privilege evaluates those. */
function expectForbidden(privilegeResults: PrivilegeTestResult[]): void {
  const rejections = privilegeResults
    .flatMap(({ rejected }) => rejected)
    .filter((exchange) => !exchange.ok && !isUnsupportedOptionalEndpoint(exchange));
  for (const exchange of rejections) expect(exchange).toHaveError(403, "memory_forbidden");
}

/** Ignores rejections other than 403: the suite's statement or input may have caused them. */
function expectExecutionForbidden(exchange: Exchange | undefined): void {
  if (exchange?.ok || exchange?.status === 403) expect(exchange).toHaveError(403, "memory_forbidden");
  else skipAssertion("the request returned neither 2xx nor 403");
}

function definePrivilegeCheck(
  id: string,
  title: string,
  requirementId: string,
  privilegeResult: Probe<PrivilegeTestResult>,
): Check {
  return defineCheck({
    id,
    title,
    uses: { privilegeResult },
    verifies: { [requirementId]: ({ privilegeResult }) => expectPrivilegeEnforced(privilegeResult) },
  });
}

export default [
  definePrivilegeCheck(
    "ME-140",
    "Listing, reading and recalling records require the read privilege",
    "memories.read-privilege",
    readPrivilegeProbe,
  ),
  definePrivilegeCheck(
    "ME-141",
    "Creating, revising and forgetting records require the write privilege",
    "memories.write-privilege",
    writePrivilegeProbe,
  ),
  definePrivilegeCheck(
    "ME-142",
    "Erasing records, deleting a memory and changing its grants require the delete privilege",
    "memories.delete-privilege",
    deletePrivilegeProbe,
  ),
  defineCheck({
    id: "ME-143",
    title:
      "POST /v1/memories with parent_id requires the create privilege, and the parent's creator has all privileges on the child",
    uses: { privilegeResult: createPrivilegeProbe, child: secondMemberChildProbe },
    verifies: {
      "memories.create-privilege": ({ privilegeResult }) => expectPrivilegeEnforced(privilegeResult),
      "memories.creator-grant-inherited": ({ child }) => {
        if (child) expectPrivileges(child, PRIVILEGES);
        else skipAssertion("the child memory was not read");
      },
    },
  }),
  defineCheck({
    id: "ME-144",
    title:
      "PUT /v1/memories/{id} requires the write privilege to change `description`, and the delete privilege to change `restricted` or `parent_id`",
    uses: { descriptionUpdate: updateDescriptionPrivilegeProbe, structureUpdate: updateStructurePrivilegeProbe },
    verifies: {
      "memories.update-privileges": ({ descriptionUpdate, structureUpdate }) =>
        [descriptionUpdate, structureUpdate].forEach(expectPrivilegeEnforced),
    },
  }),
  defineCheck({
    id: "ME-145",
    title: "A caller that can read a memory but lacks the required privilege gets 403 memory_forbidden",
    uses: {
      write: writePrivilegeProbe,
      create: createPrivilegeProbe,
      remove: deletePrivilegeProbe,
      descriptionUpdate: updateDescriptionPrivilegeProbe,
      structureUpdate: updateStructurePrivilegeProbe,
    },
    verifies: { "memories.error-forbidden": (privilegeResults) => expectForbidden(Object.values(privilegeResults)) },
  }),
  defineCheck({
    id: "ME-146",
    title: "Running a memory's named query or a record operation requires the privilege named in its `requires` field",
    uses: { runs: readerOperationsProbe },
    verifies: {
      "memories.query-privilege": ({ runs }) => {
        if (runs.readQuery) expectPermitted(runs.readQuery);
        else skipAssertion("no query was run with the read privilege");
        expectExecutionForbidden(runs.writeQuery);
      },
      "memories.operation-privilege": ({ runs }) => {
        if (runs.readOperation) expectPermitted(runs.readOperation);
        else skipAssertion("no operation was run with the read privilege");
        expectExecutionForbidden(runs.writeOperation);
      },
      "memories.free-query-write": ({ runs }) => expectExecutionForbidden(runs.freeWrite),
    },
  }),
  defineCheck({
    id: "ME-147",
    title: "GET /records/{id}/content/{index} returns a file part's bytes to any caller that can read the record",
    uses: { file: readerFileDownloadProbe },
    verifies: {
      "memories.part-bytes-any-reader": ({ file: { ownerDownload, secondMemberDownload } }) => {
        const { bytes } = requireSuccess(ownerDownload, "memories.part-bytes");
        expect(secondMemberDownload).toHaveStatus(200).toHaveBodyBytes(bytes);
      },
    },
  }),
];
