import { onTestFinished } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { generateName } from "../../src/driver/run-tag.ts";
import { createInProcessTransport } from "../../src/prove/in-process.ts";
import { SimulatedClock } from "../../src/prove/simulated-clock.ts";
import { removeOrphanedResources } from "../../src/runner/cleanup/orphaned-resources.ts";
import { runChecks } from "../../src/runner/run.ts";
import { interceptRequest } from "../../stubs/patches/index.ts";
import { createPatchedServer, type ServerPatch } from "../../stubs/patches/patch-set.ts";
import { DEFAULT_API_KEY, DEFAULT_SECOND_API_KEY } from "../../stubs/server/options.ts";

export const KEYS = { apiKey: DEFAULT_API_KEY, secondApiKey: DEFAULT_SECOND_API_KEY };
const url = "http://localhost";

/** A reference server on which both principals already have objects of every kind. */
export async function startPopulatedServer(patches: ServerPatch[] = []) {
  const clock = new SimulatedClock();
  const options = { clock, taskMs: 2_000, allowCommands: "fixture" as const, maxFileBytes: 1024 * 1024 };
  const server = createPatchedServer(patches, options);
  onTestFinished(async () => {
    await server.close();
    clock.stop();
  });
  const runtimeOverrides = { clock, transport: createInProcessTransport((request) => server.fetch(request)) };

  const sendPost = (key, path, body) => send(key, "POST", path, body);

  async function send(key, method, path, body?) {
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    return (await server.fetch(new Request(url + path, { method, headers, body: JSON.stringify(body) }))).json();
  }

  /** Names objects and begins a prompt with `tag`, as a run does with its own. */
  async function populate(key, tag) {
    const name = generateName(tag, "object");
    await sendPost(key, "/v1/harnesses", { name, base: "scripted" });
    await sendPost(key, "/v1/environments", { name });
    const memory = await sendPost(key, "/v1/memories", { name });
    await sendPost(key, `/v1/memories/${memory.id}/records`, { type: "fact", content: "Kept." });
    const response = await sendPost(key, "/v1/responses", { input: `(${tag})\nHello.` });
    await sendPost(key, `/v1/sessions/${response.metadata.session_id}/share`, {});
  }

  for (const key of Object.values(KEYS)) await populate(key, `real work of ${key.at(-1)}`);
  return {
    server,
    clock,
    populate,
    send: (method, path, body?) => send(KEYS.apiKey, method, path, body),
    run: (optionOverrides = {}) => runChecks(CHECKS, { url, ...KEYS, ...optionOverrides }, runtimeOverrides),
    cleanup: (optionOverrides = {}) => removeOrphanedResources({ url, ...KEYS, ...optionOverrides }, runtimeOverrides),
    getSnapshot: () => snapshotObjects(server.services),
  };
}

/** Every object that a request could delete, as text by its id. Uploads and a retired harness's sessions cannot be. */
function snapshotObjects({ harnesses, sessions, responses, shares, environments, memories, runner }) {
  const serializeValue = (value) =>
    JSON.stringify(value, (_, member) => (member instanceof Map ? [...member] : member));
  const isVisible = (session) => !sessions.isHidden(session);
  const buildEntries = (objects, selectState) =>
    [...objects].map((object) => [object.id, serializeValue(selectState(object))]);
  return Object.fromEntries([
    ...buildEntries(harnesses.byId.values(), (harness) => harness),
    ...buildEntries([...sessions.byId.values()].filter(isVisible), (session) => [
      sessions.serializeSession(session),
      session.turns.length,
    ]),
    ...buildEntries(
      [...responses.byId.values()].filter((turn) => isVisible(turn.session)),
      (turn) => responses.serializeResponse(turn),
    ),
    ...buildEntries(environments.byId.values(), (environment) => [
      environments.serializeEnvironment(environment),
      environment.source,
    ]),
    ...buildEntries(memories.tree.nodes.values(), (memory) => memory),
    ...[...shares.links].map(([id, session]) => [id, session.id]),
    ...[...runner.running].map(({ turn }) => [`running ${turn.id}`, turn.user]),
  ]);
}

/** Rewrites the JSON of each successful HTTP response of `route`. */
export function editJson(route, edit) {
  return interceptRequest(route, async ({ request, next }) => {
    const response = await next(request);
    if (!response.ok) return response;
    const headers = [...response.headers].filter(([name]) => name !== "content-length");
    return new Response(JSON.stringify(await edit(await response.json())), { headers });
  });
}

/** Gives the first harness a default memory of the user, and returns its id. */
export async function setDefaultMemory(send) {
  const [harness] = (await send("GET", "/v1/harnesses")).harnesses;
  const settingsPath = `/v1/harnesses/${harness.id}/memories`;
  const { id } = await send("POST", "/v1/memories", { name: "Team notes" });
  const { principal } = await send("GET", settingsPath);
  await send("POST", `/v1/memories/${id}/grants`, { principal, privileges: ["read", "write"] });
  await send("PUT", settingsPath, { default_memory_id: id });
  return id;
}
