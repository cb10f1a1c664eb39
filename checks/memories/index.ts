import agentChecks from "./agent.ts";
import capabilityChecks from "./capabilities.ts";
import consolidationChecks from "./consolidation.ts";
import contentChecks from "./content.ts";
import deepTreeChecks from "./deep-tree.ts";
import factChecks from "./facts.ts";
import grantChangeChecks from "./grant-changes.ts";
import grantChecks from "./grants.ts";
import graphChecks from "./graph.ts";
import harnessChecks from "./harness.ts";
import idempotencyChecks from "./idempotency.ts";
import inheritanceChecks from "./inheritance.ts";
import isolationChecks from "./isolation.ts";
import largeMemoryChecks from "./large-memory.ts";
import longHistoryChecks from "./long-history.ts";
import notFoundChecks from "./not-found.ts";
import observeChecks from "./observe.ts";
import primeChecks from "./prime.ts";
import privilegeChecks from "./privileges.ts";
import queryChecks from "./queries.ts";
import raceChecks from "./races.ts";
import recallChecks from "./recall.ts";
import recordChecks from "./records.ts";
import referenceChainChecks from "./reference-chain.ts";
import referenceChecks from "./references.ts";
import removalChecks from "./removal.ts";
import roundTripChecks from "./round-trip.ts";
import treeChecks from "./tree.ts";
import turnChecks from "./turns.ts";
import typeChecks from "./types.ts";
import updateChecks from "./updates.ts";
import versionChecks from "./versions.ts";

export default [
  treeChecks,
  grantChecks,
  inheritanceChecks,
  isolationChecks,
  privilegeChecks,
  notFoundChecks,
  harnessChecks,
  agentChecks,
  turnChecks,
  recordChecks,
  contentChecks,
  referenceChecks,
  factChecks,
  versionChecks,
  observeChecks,
  removalChecks,
  recallChecks,
  graphChecks,
  queryChecks,
  typeChecks,
  primeChecks,
  consolidationChecks,
  idempotencyChecks,
  capabilityChecks,
  roundTripChecks,
  largeMemoryChecks,
  longHistoryChecks,
  deepTreeChecks,
  referenceChainChecks,
  raceChecks,
  grantChangeChecks,
  updateChecks,
].flat();
