import continuationChecks from "./continuations.ts";
import endingChecks from "./endings.ts";
import harnessRestrictionChecks from "./harness-restrictions.ts";
import longStreamChecks from "./long-stream.ts";
import modelFaultChecks from "./model-faults.ts";
import payloadChecks from "./payloads.ts";
import questionChecks from "./questions.ts";

export default [
  endingChecks,
  modelFaultChecks,
  continuationChecks,
  payloadChecks,
  harnessRestrictionChecks,
  questionChecks,
  longStreamChecks,
].flat();
