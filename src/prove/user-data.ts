/** A user's objects on the reference server, for proving that a run neither changes nor reveals them. */
import type { ReferenceServer } from "../../stubs/server/index.ts";
import { encodeMultipart } from "../http/request.ts";
import { renderHtml } from "../report/html/page.ts";
import { renderJunit } from "../report/junit.ts";
import { renderMarkdown } from "../report/markdown.ts";
import type { Report } from "../report/model.ts";
import { renderTerminal } from "../report/terminal.ts";
import type { RunEvent } from "../runner/events.ts";

/** Starts every seeded text. The rest of its word names the field. Lower case, so that it survives in a slug. */
const CANARY_TOKEN = "canary7x";
const CANARY_PATTERN = new RegExp(`${CANARY_TOKEN}\\w*`, "gi");

interface SeededObject {
  id: string;
  base?: string;
  principal?: string;
  metadata?: { session_id: string };
  harnesses?: SeededObject[];
}

/** Creates one object of every type that the server offers, as the principal of `apiKey`. */
export async function seedUserData(server: ReferenceServer, apiKey: string): Promise<void> {
  async function sendRequest(
    method: string,
    path: string,
    body?: unknown,
    headers = {},
  ): Promise<SeededObject | undefined> {
    const response = await server.fetch(
      new Request(`http://localhost/v1${path}`, {
        method,
        headers: { authorization: `Bearer ${apiKey}`, "content-type": "application/json", ...headers },
        body: body instanceof Uint8Array ? new Uint8Array(body) : JSON.stringify(body),
      }),
    );
    // A variant may lack a chapter.
    if ([404, 405, 501].includes(response.status)) return undefined;
    if (!response.ok)
      throw new Error(`seeding: ${method} ${path} returned ${response.status}: ${await response.text()}`);
    return (await response.json()) as SeededObject;
  }

  const skillText = `---\nname: pricing\ndescription: ${CANARY_TOKEN}SkillDescription\n---\n${CANARY_TOKEN}SkillBody`;
  const harness = await sendRequest("POST", "/harnesses", {
    name: `${CANARY_TOKEN}HarnessName`,
    base: (await sendRequest("GET", "/harnesses"))?.harnesses?.[0]?.base,
    system_prompt: `${CANARY_TOKEN}SystemPrompt`,
    skills: [{ name: "pricing", files: [{ path: "SKILL.md", content: skillText }] }],
    mcp_servers: [
      {
        name: "crm",
        enabled: false,
        url: `https://mcp.example.invalid/${CANARY_TOKEN}UrlPath?auth=${CANARY_TOKEN}UrlQuery`,
        headers: { "x-key": `${CANARY_TOKEN}Header` },
      },
    ],
  });

  const environment = await sendRequest("POST", "/environments", {
    name: `${CANARY_TOKEN}EnvironmentName`,
    description: `${CANARY_TOKEN}EnvironmentDescription`,
  });
  if (environment)
    await sendRequest(
      "PUT",
      `/environments/${environment.id}/files/${CANARY_TOKEN}Path.txt`,
      `${CANARY_TOKEN}SourceFile`,
    );

  const memory = await sendRequest("POST", "/memories", {
    name: `${CANARY_TOKEN}MemoryName`,
    description: `${CANARY_TOKEN}MemoryDescription`,
  });
  if (memory) {
    await sendRequest("POST", "/memories", { name: `${CANARY_TOKEN}ChildMemoryName`, parent_id: memory.id });
    await sendRequest("POST", `/memories/${memory.id}/records`, {
      content: `${CANARY_TOKEN}Record`,
      attributes: { standing: true },
    });
    await sendRequest("POST", `/memories/${memory.id}/snapshots`, { name: `${CANARY_TOKEN}Snapshot` });
  }
  if (memory && harness) {
    const principal = (await sendRequest("GET", `/harnesses/${harness.id}/memories`))?.principal;
    await sendRequest("POST", `/memories/${memory.id}/grants`, { principal, privileges: ["read", "write"] });
    await sendRequest("PUT", `/harnesses/${harness.id}/memories`, { default_memory_id: memory.id });
  }

  const form = new FormData();
  form.set("file", new File([`${CANARY_TOKEN}UploadContent`], `${CANARY_TOKEN}UploadName.txt`));
  const upload = await server.services.options.clock.awaitRealIo(encodeMultipart(form));
  await sendRequest("POST", "/files", upload.body, upload.headers);

  const metadata = { harness_id: harness?.id, note: `${CANARY_TOKEN}Metadata` };
  const response = await sendRequest("POST", "/responses", { input: `${CANARY_TOKEN}Prompt`, metadata });
  await sendRequest("POST", `/sessions/${response?.metadata?.session_id}/share`, {});
}

/** The stored state of every object, by its kind and id. It is read from the services, which a defect's routes cannot hide. */
export function snapshotObjects(server: ReferenceServer): Map<string, string> {
  return new Map(
    indexStoredObjects(server)
      .entries()
      .map(([name, object]) => [name, serializeObject(object)]),
  );
}

function indexStoredObjects({ services }: ReferenceServer): Map<string, unknown> {
  const { harnesses, environments, memories, sessions, responses, shares, uploads } = services;
  const stores = {
    harness: harnesses.byId,
    environment: environments.byId,
    memory: memories.tree.nodes,
    "memory settings": memories.settings.byAgent,
    session: sessions.byId,
    response: responses.byId,
    share: new Map(shares.links.entries().map(([id, session]) => [id, session.id])),
    upload: uploads.byId,
  };
  return new Map(
    Object.entries(stores).flatMap(([kind, store]) =>
      [...store].map(([id, object]): [string, unknown] => [`${kind} ${id}`, object]),
    ),
  );
}

export function findChangedObjects(before: Map<string, string>, server: ReferenceServer): string[] {
  const objectsAfterRun = indexStoredObjects(server);
  return [...before]
    .filter(([name, state]) => serializeObject(objectsAfterRun.get(name)) !== state)
    .map(([name]) => `the run ${objectsAfterRun.has(name) ? "changed" : "deleted"} the user's ${name}`);
}

export function findLeakedCanaries(report: Report, events: RunEvent[]): string[] {
  const outputs = {
    JSON: JSON.stringify(report),
    HTML: renderHtml(report),
    Markdown: renderMarkdown(report),
    JUnit: renderJunit(report),
    terminal: renderTerminal(report, { color: false }),
    progress: JSON.stringify(events),
  };
  return Object.entries(outputs).flatMap(([format, text]) => {
    const canaries = new Set(text.match(CANARY_PATTERN));
    return canaries.size > 0 ? `the ${format} output holds the user's ${[...canaries].join(", ")}` : [];
  });
}

/** A reference to another stored object is replaced by its id, since they form cycles. */
function serializeObject(object: unknown): string {
  return JSON.stringify(object, (field, value) => {
    if (field === "session" || field === "harness") return value?.id ?? value;
    if (field === "running" || field === "interrupted") return value?.turn?.id;
    return value instanceof Map ? [...value] : value;
  });
}
