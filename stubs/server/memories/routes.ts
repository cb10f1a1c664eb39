import { type Context, Hono } from "hono";
import { createRouteNotFoundError } from "../errors.ts";
import { type Env, requireCapability } from "../http/context.ts";
import {
  createReadHandler,
  createRouteContext,
  createWriteHandler,
  type RouteContext,
  type RouteHandler,
} from "./handlers.ts";
import { type Actor, FACTS_VERSION } from "./model.ts";

const buildListBody = (data: object[]): object => ({ object: "list", data });

function getPathAgent(context: RouteContext, c: Context<Env>): Actor {
  return context.members.getAgentActor(
    c.var.caller,
    c.env.services.harnesses.getHarness(c.var.caller, context.getParam("id")),
  );
}

function updateSettings(context: RouteContext, c: Context<Env>): object {
  const agent = getPathAgent(context, c);
  context.settings.updateSettings(agent, context.parseRequest("harnessSettings"));
  return context.settings.serializeSettings(agent);
}

function getJob(context: RouteContext): object {
  const memory = context.authorizeMemory("job");
  return context.observations.serializeJob(
    context.actor,
    memory,
    context.observations.getJob(memory, context.getParam("job")),
  );
}

function primeMemory(context: RouteContext): object {
  if (context.actor.caller.version < FACTS_VERSION) throw createRouteNotFoundError();
  const primeResult = context.priming.primeMemory(
    context.actor,
    context.authorizeMemory("prime"),
    context.parseRequest("prime"),
  );
  return { ...primeResult, records: context.views.serializeRecords(context.actor, primeResult.records) };
}

async function getPartBytes(c: Context<Env>): Promise<Response> {
  const context = await createRouteContext(c);
  const record = context.records.getRecordWithFiles(
    context.authorizeMemory("partBytes"),
    context.getParam("record"),
    context.parseRequest("get"),
  );
  const { bytes, mediaType } = context.content.getPartFile(record, context.getParam("index"));
  return new Response(bytes, { headers: { "Content-Type": mediaType, "Content-Disposition": "attachment" } });
}

function startRun(context: RouteContext): object {
  const memory = context.authorizeMemory("consolidate");
  return context.consolidations.serializeRun(
    memory,
    context.consolidations.startRun(memory, "manual", context.parseRequest("consolidate").budget?.limit),
  );
}

function listRuns(context: RouteContext): object {
  const memory = context.authorizeMemory("readRuns");
  return buildListBody(
    context.consolidations.listRuns(memory).map((run) => context.consolidations.serializeRun(memory, run)),
  );
}

function getRun(context: RouteContext): object {
  const memory = context.authorizeMemory("readRuns");
  return context.consolidations.serializeRun(
    memory,
    context.consolidations.requireRun(memory, context.getParam("run")),
  );
}

function listChanges(context: RouteContext): object {
  const memory = context.authorizeMemory("readRuns");
  const run = context.consolidations.requireRun(memory, context.getParam("run"));
  return buildListBody(
    context.views.serializeRecords(context.actor, context.consolidations.listChangedVersions(memory, run)),
  );
}

function revertRun(context: RouteContext): object {
  const memory = context.authorizeMemory("revert");
  const run = context.consolidations.requireRun(memory, context.getParam("run"));
  return context.consolidations.serializeRun(memory, context.consolidations.revertRun(memory, run));
}

const MEMORY_PATH = "/memories/:id";
const RECORD_PATH = `${MEMORY_PATH}/records/:record`;
const CONSOLIDATION_RUN_PATH = `${MEMORY_PATH}/consolidations/:run`;

const READ_ROUTES: Record<string, RouteHandler> = {
  "GET /memories": (context) =>
    buildListBody(
      context.listings
        .listMemories(context.actor, context.parseRequest("listMemories"))
        .map((memory) => context.views.serializeMemory(context.actor, memory)),
    ),
  "GET /memories/providers": (context) => buildListBody(context.providers.listProviders(context.actor)),
  "GET /memories/types": (context) => buildListBody(context.types.listTypes()),
  [`GET ${MEMORY_PATH}`]: (context) => context.views.serializeMemory(context.actor, context.authorizeMemory("read")),
  [`GET ${MEMORY_PATH}/grants`]: (context) =>
    buildListBody(context.grants.listGrants(context.actor, context.authorizeMemory("listGrants"))),
  [`GET ${MEMORY_PATH}/records`]: (context) =>
    context.records.listRecords(context.actor, context.authorizeMemory("list"), context.parseRequest("list")),
  [`GET ${RECORD_PATH}`]: (context) =>
    context.views.serializeRecord(
      context.actor,
      context.records.getRecord(
        context.authorizeMemory("get"),
        context.getParam("record"),
        context.parseRequest("get"),
      ),
    ),
  [`GET ${RECORD_PATH}/history`]: (context) =>
    buildListBody(
      context.records.getHistory(context.actor, context.authorizeMemory("history"), context.getParam("record")),
    ),
  [`GET ${MEMORY_PATH}/jobs/:job`]: getJob,
  [`GET ${MEMORY_PATH}/prime`]: primeMemory,
  [`POST ${MEMORY_PATH}/recall`]: (context) =>
    context.recall.recallRecords(context.actor, context.authorizeMemory("recall"), context.parseRequest("recall")),
  [`POST ${MEMORY_PATH}/graph`]: (context) =>
    context.graph.queryGraph(context.actor, context.authorizeMemory("graph"), context.parseRequest("graph")),
  [`GET ${MEMORY_PATH}/queries`]: (context) =>
    buildListBody(context.queries.listQueries(context.authorizeMemory("listQueries"))),
  [`POST ${MEMORY_PATH}/queries/:name`]: (context) =>
    context.queries.runNamedQuery(
      context.actor,
      context.authorizeMemory("runQuery"),
      context.getParam("name"),
      context.parseRequest("runQuery"),
    ),
  [`GET ${MEMORY_PATH}/snapshots`]: (context) =>
    buildListBody(context.snapshots.listSnapshots(context.authorizeMemory("listSnapshots"))),
  [`GET ${MEMORY_PATH}/consolidations`]: listRuns,
  [`GET ${CONSOLIDATION_RUN_PATH}`]: getRun,
  [`GET ${CONSOLIDATION_RUN_PATH}/changes`]: listChanges,
  "GET /harnesses/:id/memories": (context, c) => context.settings.serializeSettings(getPathAgent(context, c)),
};

const WRITE_ROUTES: Record<string, RouteHandler> = {
  "POST /memories": (context) =>
    context.views.serializeMemory(
      context.actor,
      context.tree.createMemory(context.actor, context.parseRequest("create")),
    ),
  [`PUT ${MEMORY_PATH}`]: (context) =>
    context.views.serializeMemory(
      context.actor,
      context.tree.updateMemory(context.actor, context.authorizeMemory("update"), context.parseRequest("update")),
    ),
  [`DELETE ${MEMORY_PATH}`]: (context) => context.tree.deleteMemory(context.actor, context.authorizeMemory("delete")),
  [`POST ${MEMORY_PATH}/grants`]: (context) =>
    context.grants.createGrant(context.authorizeMemory("grant"), context.parseRequest("grant")),
  [`DELETE ${MEMORY_PATH}/grants/:grant`]: (context) =>
    context.grants.revokeGrant(context.authorizeMemory("revoke"), context.getParam("grant")),
  [`POST ${MEMORY_PATH}/records`]: (context) =>
    context.records.rememberRecord(
      context.actor,
      context.authorizeMemory("remember"),
      context.parseRequest("remember"),
    ),
  [`PATCH ${RECORD_PATH}`]: (context) =>
    context.records.reviseRecord(
      context.actor,
      context.authorizeMemory("revise"),
      context.getParam("record"),
      context.parseRequest("revise"),
    ),
  [`DELETE ${RECORD_PATH}`]: (context) =>
    context.records.forgetRecord(context.actor, context.authorizeMemory("forget"), context.getParam("record")),
  [`POST ${RECORD_PATH}/operations/:name`]: (context) =>
    context.types.runOperation(
      context.actor,
      context.authorizeMemory("operate"),
      context.getParam("record"),
      context.getParam("name"),
    ),
  [`POST ${MEMORY_PATH}/erase`]: (context) =>
    context.erasure.eraseRecords(
      context.actor,
      context.authorizeMemory("erase"),
      context.parseRequest("erase").record_ids,
    ),
  [`POST ${MEMORY_PATH}/observe`]: (context) =>
    context.observations.observeEpisodes(
      context.actor,
      context.authorizeMemory("observe"),
      context.parseRequest("observe"),
    ),
  [`PUT ${MEMORY_PATH}/queries/:name`]: (context) =>
    context.queries.defineQuery(
      context.authorizeMemory("defineQuery"),
      context.getParam("name"),
      context.parseRequest("defineQuery"),
    ),
  [`POST ${MEMORY_PATH}/query`]: (context) =>
    context.queries.runFreeQuery(
      context.actor,
      context.authorizeMemory("freeQuery"),
      context.parseRequest("freeQuery"),
    ),
  [`POST ${MEMORY_PATH}/snapshots`]: (context) =>
    context.snapshots.createSnapshot(context.authorizeMemory("snapshot"), context.parseRequest("snapshot")),
  [`POST ${MEMORY_PATH}/consolidations`]: startRun,
  [`POST ${CONSOLIDATION_RUN_PATH}/revert`]: revertRun,
  "PUT /harnesses/:id/memories": updateSettings,
};

export const memoryRoutes = new Hono<Env>().get(
  `${RECORD_PATH}/content/:index`,
  requireCapability("memories"),
  getPartBytes,
);

for (const [table, createHandler] of [
  [READ_ROUTES, createReadHandler],
  [WRITE_ROUTES, createWriteHandler],
] as const) {
  for (const [endpoint, route] of Object.entries(table)) {
    const [method = "", path = ""] = endpoint.split(" ");
    memoryRoutes.on(method, path, requireCapability("memories"), createHandler(route));
  }
}
