import branchRejectionChecks from "./branch-rejections.ts";
import branchingChecks from "./branching.ts";
import cancelChecks from "./cancel.ts";
import concurrencyChecks from "./concurrency.ts";
import continuationChecks from "./continuation.ts";
import deletionChecks from "./deletion.ts";
import inspectionChecks from "./inspection.ts";
import listingChecks from "./listing.ts";
import listingContractChecks from "./listing-contract.ts";
import sharingChecks from "./sharing.ts";
import toolCancelChecks from "./tool-cancel.ts";

export default [
  continuationChecks,
  concurrencyChecks,
  cancelChecks,
  listingChecks,
  listingContractChecks,
  inspectionChecks,
  sharingChecks,
  deletionChecks,
  branchingChecks,
  branchRejectionChecks,
  toolCancelChecks,
].flat();
