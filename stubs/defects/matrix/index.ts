import continuations from "./continuations.ts";
import endings from "./endings.ts";
import harnessRestrictions from "./harness-restrictions.ts";
import longStream from "./long-stream.ts";
import modelFaults from "./model-faults.ts";
import payloads from "./payloads.ts";
import questions from "./questions.ts";

export default [endings, modelFaults, continuations, payloads, harnessRestrictions, questions, longStream].flat();
