import agent from "./agent.ts";
import capabilities from "./capabilities.ts";
import consolidation from "./consolidation.ts";
import content from "./content.ts";
import deepTree from "./deep-tree.ts";
import facts from "./facts.ts";
import grantChanges from "./grant-changes.ts";
import grants from "./grants.ts";
import graph from "./graph.ts";
import harness from "./harness.ts";
import idempotency from "./idempotency.ts";
import inheritance from "./inheritance.ts";
import isolation from "./isolation.ts";
import largeMemory from "./large-memory.ts";
import longHistory from "./long-history.ts";
import notFound from "./not-found.ts";
import observe from "./observe.ts";
import prime from "./prime.ts";
import privileges from "./privileges.ts";
import queries from "./queries.ts";
import races from "./races.ts";
import recall from "./recall.ts";
import records from "./records.ts";
import referenceChain from "./reference-chain.ts";
import references from "./references.ts";
import removal from "./removal.ts";
import roundTrip from "./round-trip.ts";
import tree from "./tree.ts";
import turns from "./turns.ts";
import types from "./types.ts";
import updates from "./updates.ts";
import versions from "./versions.ts";

export default [
  tree,
  grants,
  inheritance,
  isolation,
  privileges,
  notFound,
  harness,
  agent,
  turns,
  records,
  content,
  references,
  facts,
  versions,
  observe,
  removal,
  recall,
  graph,
  queries,
  types,
  prime,
  consolidation,
  idempotency,
  capabilities,
  roundTrip,
  largeMemory,
  longHistory,
  deepTree,
  referenceChain,
  races,
  grantChanges,
  updates,
].flat();
