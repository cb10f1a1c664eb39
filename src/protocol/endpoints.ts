import type { Capability, ConformanceClass } from "./capabilities.ts";
import type { SchemaName } from "./validate.ts";
import type { Version } from "./versions.ts";

export type Endpoint = {
  /** The method and the path, such as "GET /v1/responses/{response_id}". */
  route: string;
  since: Version;
  /** The class that the specification lists it under. A server of a lower class may serve it by `capability`. */
  class: ConformanceClass;
  capability?: Capability;
  /** A server of that class and capability may still omit it, or reject it as unsupported. */
  optional?: true;
  /** It needs no key. */
  public?: true;
  success: number[];
  /** Of a JSON success body. Absent where the body is not JSON, or where the specification leaves its shape open. */
  schema?: SchemaName;
  /** A minimal legal JSON request body. Absent where the request needs none, or takes bytes or a form. */
  body?: object;
};

/** The statuses by which a server says that it does not serve an endpoint. */
export const UNSUPPORTED_ENDPOINT_STATUSES = [404, 405, 501];

type EndpointGate = Pick<Endpoint, "since" | "class" | "capability">;
type EndpointRow = [route: string, schema?: SchemaName, differences?: Partial<Endpoint>];

function defineEndpointGroup(gate: EndpointGate, rows: EndpointRow[]): Endpoint[] {
  return rows.map(([route, schema, overrides]) => ({ route, ...gate, success: [200], schema, ...overrides }));
}

const optional = true;
const nameOnlyBody = { name: "uhp-conformance" };
/** Which bases exist differs by server, so a caller that needs this body accepted puts a real one in. */
const harnessBody = { ...nameOnlyBody, base: "codex" };
const okOrEmpty = [200, 204];
const anySuccess = [200, 202, 204];
const ENVIRONMENT_PATH = "/v1/environments/{environment_id}";
const MEMORY_PATH = "/v1/memories/{memory_id}";
const RECORD_PATH = `${MEMORY_PATH}/records/{record_id}`;

export const ENDPOINTS: readonly Endpoint[] = [
  ...defineEndpointGroup({ since: "2026-08-11", class: "core" }, [
    ["GET /v1/uhp", "Discovery", { public: true }],
    ["GET /v1/harnesses", "HarnessList"],
    ["GET /v1/harnesses/{harness_id}", "Harness"],
    ["GET /v1/harnesses/{harness_id}/models", "HarnessModels"],
    ["GET /v1/harnesses/{harness_id}/events", undefined, { capability: "streaming", optional }],
    ["GET /v1/models", "ModelCatalog"],
    ["POST /v1/responses", "Response", { body: { input: "Reply with the single word ok." } }],
    ["GET /v1/responses/{response_id}", "Response"],
    ["DELETE /v1/responses/{response_id}", "Deleted", { success: okOrEmpty }],
    ["GET /v1/responses/{response_id}/input_items", "InputItemList"],
    ["POST /v1/responses/{response_id}/cancel", "Response", { capability: "cancellation" }],
    ["POST /v1/sessions/{session_id}/cancel", "SessionCancelled", { capability: "cancellation" }],
  ]),
  ...defineEndpointGroup({ since: "2026-08-11", class: "extended", capability: "session_listing" }, [
    ["GET /v1/sessions", "SessionList"],
    ["GET /v1/sessions/{session_id}", "Session"],
    ["GET /v1/sessions/{session_id}/turns", "TurnList"],
  ]),
  ...defineEndpointGroup({ since: "2026-08-11", class: "extended", capability: "files_input" }, [
    ["POST /v1/files", "File"],
  ]),
  ...defineEndpointGroup({ since: "2026-08-11", class: "extended", capability: "files_output" }, [
    ["GET /v1/sessions/{session_id}/files", "SessionFileList"],
    ["GET /v1/sessions/{session_id}/files/archive", undefined, { optional }],
    ["GET /v1/containers/{container_id}/files/{file_id}/content"],
    ["GET /v1/containers/{container_id}/files/{file_id}/pdf", undefined, { optional }],
  ]),
  ...defineEndpointGroup({ since: "2026-08-11", class: "full" }, [
    ["DELETE /v1/sessions/{session_id}", undefined, { success: anySuccess }],
    ["DELETE /v1/traces/{session_id}", undefined, { success: anySuccess, optional }],
  ]),
  // With no live link there is no id or URL to give, so only publishing is held to `SessionShare`.
  ...defineEndpointGroup({ since: "2026-08-11", class: "full", capability: "session_sharing" }, [
    ["POST /v1/sessions/{session_id}/share", "SessionShare", { body: { enabled: true } }],
    ["GET /v1/sessions/{session_id}/share"],
    ["DELETE /v1/sessions/{session_id}/share", undefined, { success: anySuccess }],
  ]),
  ...defineEndpointGroup({ since: "2026-08-11", class: "full", capability: "harness_management" }, [
    ["POST /v1/harnesses", "Harness", { body: harnessBody }],
    ["PUT /v1/harnesses/{harness_id}", "Harness", { body: harnessBody }],
    ["DELETE /v1/harnesses/{harness_id}", "HarnessDeleted", { success: okOrEmpty }],
    ["GET /v1/harnesses/{harness_id}/skills/{skill_name}/files", "FileList"],
  ]),
  ...defineEndpointGroup({ since: "2026-09-12", class: "full", capability: "plugins" }, [
    ["GET /v1/harnesses/{harness_id}/plugins/{plugin_name}/files", "FileList"],
    ["GET /v1/harnesses/{harness_id}/plugin", "Plugin"],
  ]),
  ...defineEndpointGroup({ since: "2026-09-28", class: "full", capability: "environments" }, [
    ["GET /v1/environments", "EnvironmentList"],
    ["POST /v1/environments", "Environment", { body: nameOnlyBody }],
    ["GET /v1/environments/runtimes", "EnvironmentRuntimes"],
    ["GET /v1/environments/packages/check", "EnvironmentPackageCheck", { optional }],
    [`GET ${ENVIRONMENT_PATH}`, "Environment"],
    [`PUT ${ENVIRONMENT_PATH}`, "Environment", { body: nameOnlyBody }],
    [`DELETE ${ENVIRONMENT_PATH}`, "EnvironmentDeleted"],
    [`GET ${ENVIRONMENT_PATH}/files`, "EnvironmentFileList"],
    [`GET ${ENVIRONMENT_PATH}/files/{path}`],
    [`PUT ${ENVIRONMENT_PATH}/files/{path}`, "EnvironmentFileWritten"],
    [`DELETE ${ENVIRONMENT_PATH}/files/{path}`, "EnvironmentFileDeleted"],
    [`POST ${ENVIRONMENT_PATH}/directories`, "EnvironmentDirectory", { body: { path: "notes" } }],
    [`POST ${ENVIRONMENT_PATH}/import`, "EnvironmentImportResult"],
    [`POST ${ENVIRONMENT_PATH}/build`, "EnvironmentBuild"],
    [`GET ${ENVIRONMENT_PATH}/builds/{version}`, "EnvironmentBuild"],
    [`GET ${ENVIRONMENT_PATH}/versions`, "EnvironmentVersionList"],
    [`POST ${ENVIRONMENT_PATH}/versions/{version}/activate`, "Environment"],
    [`GET ${ENVIRONMENT_PATH}/harnesses`, "EnvironmentHarnessList"],
  ]),
  ...defineEndpointGroup({ since: "2026-10-04", class: "full", capability: "memories" }, [
    ["GET /v1/memories", "MemoryList"],
    ["POST /v1/memories", "Memory", { body: nameOnlyBody }],
    ["GET /v1/memories/providers", "MemoryProviderList"],
    ["GET /v1/memories/types", "MemoryTypeList"],
    [`GET ${MEMORY_PATH}`, "Memory"],
    [`PUT ${MEMORY_PATH}`, "Memory", { body: nameOnlyBody }],
    [`DELETE ${MEMORY_PATH}`, "MemoryDeleted"],
    [`GET ${MEMORY_PATH}/grants`, "MemoryGrantList"],
    [
      `POST ${MEMORY_PATH}/grants`,
      "MemoryGrant",
      { body: { principal: "member:uhp-conformance", privileges: ["read"] } },
    ],
    [`DELETE ${MEMORY_PATH}/grants/{grant_id}`, "Deleted"],
    [
      `POST ${MEMORY_PATH}/observe`,
      "MemoryRecordList",
      { success: [200, 202], body: { episodes: [{ content: "note" }] } },
    ],
    [`GET ${MEMORY_PATH}/jobs/{job_id}`, "MemoryJob", { optional }],
    [`GET ${MEMORY_PATH}/prime`, "MemoryPrime", { since: "2026-10-19" }],
    [`GET ${MEMORY_PATH}/records`, "MemoryRecordList"],
    [`POST ${MEMORY_PATH}/records`, "MemoryRecord", { body: { type: "fact", content: "note" } }],
    [`GET ${RECORD_PATH}`, "MemoryRecord"],
    [`PATCH ${RECORD_PATH}`, "MemoryRecord", { optional, body: { content: "note" } }],
    [`DELETE ${RECORD_PATH}`, "MemoryRecord"],
    [`GET ${RECORD_PATH}/content/{index}`, undefined, { optional }],
    [`GET ${RECORD_PATH}/history`, "MemoryRecordList", { optional }],
    [`POST ${RECORD_PATH}/operations/{name}`, "MemoryOperationResult", { optional, body: {} }],
    [`POST ${MEMORY_PATH}/recall`, "MemoryRecall", { body: { query: "note" } }],
    [`POST ${MEMORY_PATH}/graph`, "MemoryGraph", { body: {} }],
    [`POST ${MEMORY_PATH}/erase`, "MemoryErasure", { optional, body: { record_ids: ["uhp-conformance"] } }],
    [`GET ${MEMORY_PATH}/queries`, "MemoryQueryList", { optional }],
    [`PUT ${MEMORY_PATH}/queries/{name}`, "MemoryQuery", { optional, body: { body: "note" } }],
    [`POST ${MEMORY_PATH}/queries/{name}`, "MemoryRecall", { optional, body: {} }],
    // A free query may return rows of the provider's own shape.
    [`POST ${MEMORY_PATH}/query`, undefined, { optional, body: { statement: "note" } }],
    [`GET ${MEMORY_PATH}/snapshots`, "MemorySnapshotList", { optional }],
    [`POST ${MEMORY_PATH}/snapshots`, "MemorySnapshot", { optional, body: nameOnlyBody }],
    [`GET ${MEMORY_PATH}/consolidations`, "MemoryConsolidationList", { optional }],
    [`POST ${MEMORY_PATH}/consolidations`, "MemoryConsolidation", { optional, body: {} }],
    [`GET ${MEMORY_PATH}/consolidations/{run_id}`, "MemoryConsolidation", { optional }],
    [`GET ${MEMORY_PATH}/consolidations/{run_id}/changes`, "MemoryRecordList", { optional }],
    [`POST ${MEMORY_PATH}/consolidations/{run_id}/revert`, "MemoryConsolidation", { optional }],
    ["GET /v1/harnesses/{harness_id}/memories", "HarnessMemories"],
    ["PUT /v1/harnesses/{harness_id}/memories", "HarnessMemories", { body: {} }],
  ]),
];

/** Fewest parameters first, so that a literal segment wins over a parameter. */
const SORTED_ENDPOINTS = ENDPOINTS.toSorted((a, b) => a.route.split("{").length - b.route.split("{").length);
/** One capture group for each of `SORTED_ENDPOINTS`. */
const ROUTE_PATTERN = new RegExp(
  `^(?:${SORTED_ENDPOINTS.map(({ route }) => `(${route.replace("{path}", "[^?]+").replaceAll(/\{\w+\}/g, "[^/?]+")})`).join("|")})(?:\\?|$)`,
);

/** `path` starts at /v1, without the base URL's prefix, and may have a query. */
export function findEndpoint(method: string, path: string): Endpoint | undefined {
  const groups = ROUTE_PATTERN.exec(`${method.toUpperCase()} ${path}`)?.slice(1) ?? [];
  return SORTED_ENDPOINTS[groups.findIndex(Boolean)];
}
