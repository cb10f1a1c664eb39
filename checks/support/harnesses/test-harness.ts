import {
  createNonce,
  type Exchange,
  encodePath,
  type ObservedValue,
  requireId,
  requireNewObject,
  type TargetClient,
  throwInconclusive,
  UnusableCapability,
} from "../index.ts";

/** The body of a harness write, in snake case. A field set to undefined is omitted. */
export type HarnessFields = Record<string, unknown>;

/** A harness that the run created and may therefore modify. The runner deletes it at the end. */
export interface TestHarness {
  id: string;
  /** `/v1/harnesses/{id}` */
  path: string;
  /** The create request body. `PUT` replaces the whole configuration, so an update is `{ ...body, changed }`. */
  body: HarnessFields;
  created: Exchange;
}

export const UNSUPPORTED_BASE = `no-such-base-${createNonce()}`;

/** Maps each request field to its name on the harness object. */
export const HARNESS_FIELD_NAMES = {
  name: "name",
  base: "base",
  default_model: "defaultModel",
  system_prompt: "systemPrompt",
  mcp_servers: "mcpServers",
  skills: "skills",
  plugins: "plugins",
  environment: "environment",
  disabled_tools: "disabledTools",
  max_step: "maxStep",
  timeout_seconds: "timeoutSeconds",
} as const;

/** Builds a create body: a name with the run tag, and the known-good base and model of the run's harness. */
export async function buildHarnessBody(
  server: TargetClient,
  label: string,
  fields: HarnessFields = {},
): Promise<HarnessFields> {
  const { harness, model } = server.target;
  const base = fields.base || harness?.object.getField("base").string || (await discoverSupportedBase(server));
  const defaultModel = model ?? (harness?.object.getField("defaultModel").string || undefined);
  return { name: server.createResourceName(label), base, default_model: defaultModel, ...fields };
}

/** Creates a harness. A rejection blocks the check on `requirementId`. */
export async function createHarness(
  server: TargetClient,
  label: string,
  fields?: HarnessFields,
  requirementId?: string,
): Promise<TestHarness> {
  return parseCreatedHarness(server, await tryCreateHarness(server, label, fields), requirementId);
}

/** Sends a create request that the server may or should reject. */
export async function tryCreateHarness(server: TargetClient, label: string, fields?: HarnessFields): Promise<Exchange> {
  return server.post("/v1/harnesses", await buildHarnessBody(server, label, fields));
}

/** Parses the harness from `created`. Accepts any 2xx status; a rejection blocks the check on `requirementId`. */
export function parseCreatedHarness(
  server: TargetClient,
  created: Exchange,
  requirementId = "harnesses.create",
): TestHarness {
  if (created.errorCode === "model_not_available") {
    const reason = "POST /v1/harnesses rejects the run's model as default_model. Name another with --model";
    throw new UnusableCapability("harness_management", reason, created);
  }
  requireWithinSizeLimit(created);
  const id = requireId(created, requirementId, "harness_id");
  const body = Object.fromEntries(
    created.requestJson.getEntries().map(([field, sentField]) => [field, sentField.value]),
  );
  requireNewObject(server, created, "harnesses.create");
  return { id, path: encodePath`/v1/harnesses/${id}`, body, created };
}

/** Inconclusive if the body exceeds the rejection's `max_bytes`, because the limit is the server's choice. */
function requireWithinSizeLimit(created: Exchange): void {
  const maxBytes = created.getField("error.detail.max_bytes").value;
  if (created.errorCode !== "file_too_large" || typeof maxBytes !== "number") return;
  const bodyBytes = Buffer.byteLength(JSON.stringify(created.requestJson.value));
  if (maxBytes < bodyBytes)
    throwInconclusive(
      `the harness body exceeds the server's max_bytes. Use a server that accepts ${bodyBytes} bytes`,
      created,
    );
}

/** Builds the `PUT` body that saves the harness object `read` unchanged. */
export function buildUpdateBody(read: ObservedValue): HarnessFields {
  return Object.fromEntries(
    Object.entries(HARNESS_FIELD_NAMES).map(([field, objectField]) => [field, read.getField(objectField).value]),
  );
}

/** No endpoint lists the bases, but some servers return them in `error.detail.supported` of a rejection. */
async function discoverSupportedBase(server: TargetClient): Promise<string> {
  const rejection = await server.post("/v1/harnesses", {
    name: server.createResourceName("base"),
    base: UNSUPPORTED_BASE,
  });
  return (
    rejection.getField("error.detail.supported.0").string ??
    throwInconclusive("the server lists no harness to copy a base from. Create one, or set --harness-id", rejection)
  );
}
