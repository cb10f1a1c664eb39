/** The rows of the endpoint table, by resource. */

const HARNESS_PATH = "/v1/harnesses/{harness_id}";
const RESPONSE_PATH = "/v1/responses/{response_id}";
const SESSION_PATH = "/v1/sessions/{session_id}";
const FILE_PATH = "/v1/containers/{container_id}/files/{file_id}";
const ENVIRONMENT_PATH = "/v1/environments/{environment_id}";
const MEMORY_PATH = "/v1/memories/{memory_id}";
const RECORD_PATH = "/v1/memories/{memory_id}/records/{record_id}";

export const SERVER_ROUTES = {
  discovery: "GET /v1/uhp",
  models: "GET /v1/models",
};

export const HARNESS_ROUTES = {
  create: "POST /v1/harnesses",
  list: "GET /v1/harnesses",
  read: `GET ${HARNESS_PATH}`,
  update: `PUT ${HARNESS_PATH}`,
  delete: `DELETE ${HARNESS_PATH}`,
  models: `GET ${HARNESS_PATH}/models`,
  skillFiles: `GET ${HARNESS_PATH}/skills/{skill_name}/files`,
  pluginFiles: `GET ${HARNESS_PATH}/plugins/{plugin_name}/files`,
  export: `GET ${HARNESS_PATH}/plugin`,
  readMemories: `GET ${HARNESS_PATH}/memories`,
  writeMemories: `PUT ${HARNESS_PATH}/memories`,
};

export const RESPONSE_ROUTES = {
  create: "POST /v1/responses",
  read: `GET ${RESPONSE_PATH}`,
  delete: `DELETE ${RESPONSE_PATH}`,
  cancel: `POST ${RESPONSE_PATH}/cancel`,
  inputItems: `GET ${RESPONSE_PATH}/input_items`,
};

export const SESSION_ROUTES = {
  list: "GET /v1/sessions",
  read: `GET ${SESSION_PATH}`,
  delete: `DELETE ${SESSION_PATH}`,
  deleteTrace: "DELETE /v1/traces/{session_id}",
  cancel: `POST ${SESSION_PATH}/cancel`,
  turns: `GET ${SESSION_PATH}/turns`,
};

export const SHARE_ROUTES = {
  publish: `POST ${SESSION_PATH}/share`,
  read: `GET ${SESSION_PATH}/share`,
  revoke: `DELETE ${SESSION_PATH}/share`,
};

export const FILE_ROUTES = {
  upload: "POST /v1/files",
  list: `GET ${SESSION_PATH}/files`,
  archive: `GET ${SESSION_PATH}/files/archive`,
  content: `GET ${FILE_PATH}/content`,
  preview: `GET ${FILE_PATH}/pdf`,
};

export const ENVIRONMENT_ROUTES = {
  create: "POST /v1/environments",
  list: "GET /v1/environments",
  read: `GET ${ENVIRONMENT_PATH}`,
  update: `PUT ${ENVIRONMENT_PATH}`,
  delete: `DELETE ${ENVIRONMENT_PATH}`,
  tree: `GET ${ENVIRONMENT_PATH}/files`,
  readFile: `GET ${ENVIRONMENT_PATH}/files/{path}`,
  writeFile: `PUT ${ENVIRONMENT_PATH}/files/{path}`,
  deleteFile: `DELETE ${ENVIRONMENT_PATH}/files/{path}`,
  makeDirectory: `POST ${ENVIRONMENT_PATH}/directories`,
  import: `POST ${ENVIRONMENT_PATH}/import`,
  runtimes: "GET /v1/environments/runtimes",
  packageCheck: "GET /v1/environments/packages/check",
  build: `POST ${ENVIRONMENT_PATH}/build`,
  buildRecord: `GET ${ENVIRONMENT_PATH}/builds/{version}`,
  versions: `GET ${ENVIRONMENT_PATH}/versions`,
  activate: `POST ${ENVIRONMENT_PATH}/versions/{version}/activate`,
  harnesses: `GET ${ENVIRONMENT_PATH}/harnesses`,
};

export const MEMORY_ROUTES = {
  providers: "GET /v1/memories/providers",
  types: "GET /v1/memories/types",
  create: "POST /v1/memories",
  list: "GET /v1/memories",
  read: `GET ${MEMORY_PATH}`,
  update: `PUT ${MEMORY_PATH}`,
  delete: `DELETE ${MEMORY_PATH}`,
  grant: `POST ${MEMORY_PATH}/grants`,
  grants: `GET ${MEMORY_PATH}/grants`,
  revoke: `DELETE ${MEMORY_PATH}/grants/{grant_id}`,
  recall: `POST ${MEMORY_PATH}/recall`,
  graph: `POST ${MEMORY_PATH}/graph`,
  erase: `POST ${MEMORY_PATH}/erase`,
  prime: `GET ${MEMORY_PATH}/prime`,
  observe: `POST ${MEMORY_PATH}/observe`,
  job: `GET ${MEMORY_PATH}/jobs/{job_id}`,
  snapshot: `POST ${MEMORY_PATH}/snapshots`,
  consolidate: `POST ${MEMORY_PATH}/consolidations`,
  consolidations: `GET ${MEMORY_PATH}/consolidations`,
  consolidation: `GET ${MEMORY_PATH}/consolidations/{run_id}`,
  queries: `GET ${MEMORY_PATH}/queries`,
  namedQuery: `POST ${MEMORY_PATH}/queries/{name}`,
  freeQuery: `POST ${MEMORY_PATH}/query`,
};

export const RECORD_ROUTES = {
  remember: `POST ${MEMORY_PATH}/records`,
  list: `GET ${MEMORY_PATH}/records`,
  read: `GET ${RECORD_PATH}`,
  revise: `PATCH ${RECORD_PATH}`,
  forget: `DELETE ${RECORD_PATH}`,
  history: `GET ${RECORD_PATH}/history`,
  partBytes: `GET ${RECORD_PATH}/content/{index}`,
  operate: `POST ${RECORD_PATH}/operations/{name}`,
};

export const HARNESS_WRITE_ROUTES = [HARNESS_ROUTES.create, HARNESS_ROUTES.update];

/** The routes that return a harness object. */
export const HARNESS_OBJECT_ROUTES = [...HARNESS_WRITE_ROUTES, HARNESS_ROUTES.read];

/** The routes that return an environment object. */
export const ENVIRONMENT_OBJECT_ROUTES = [
  ENVIRONMENT_ROUTES.create,
  ENVIRONMENT_ROUTES.read,
  ENVIRONMENT_ROUTES.update,
  ENVIRONMENT_ROUTES.activate,
];
