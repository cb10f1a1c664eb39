/** Finds what makes a request invalid on every server. */

import { isObject, parseJson } from "../common/json.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { CREATE_RESPONSE_ROUTE } from "../traffic/response-snapshots.ts";
import { hasType, type JsonType } from "./format.ts";

export interface RequestError {
  /** The requirement that says how a server rejects it. */
  requirementId: "errors.invalid-input-unparsable" | "errors.invalid-input-wrong-type" | "tasks.input-required";
  description: string;
  /** The field that has the wrong type. */
  field?: string;
}

/** Null is allowed in each, as clients send it for an absent field. */
const TASK_FIELD_TYPES: Record<string, JsonType[]> = {
  input: ["string", "array"],
  model: ["string"],
  instructions: ["string"],
  previous_response_id: ["string"],
  stream: ["boolean"],
  background: ["boolean"],
  store: ["boolean"],
  metadata: ["object"],
  max_step: ["integer"],
  max_output_tokens: ["integer"],
  timeout_seconds: ["integer"],
  tools: ["array"],
  include: ["array"],
};

export function findRequestError({ request, route }: Exchange): RequestError | undefined {
  const { body, endpoint, headers } = request;
  const isLabelledJson = /^application\/json\b/i.test(headers["content-type"] ?? "");
  const isRawJsonBody = request.json === undefined && typeof body === "string" && isLabelledJson;
  const json = isRawJsonBody ? parseJson(body) : request.json;
  if (endpoint?.body && body?.length && json === undefined && isRawJsonBody)
    return { requirementId: "errors.invalid-input-unparsable", description: "the body is not valid JSON" };
  if (route !== CREATE_RESPONSE_ROUTE || json === undefined) return undefined;
  const requirementId = "errors.invalid-input-wrong-type";
  if (!isObject(json)) return { requirementId, description: "the body is not a JSON object" };
  for (const [field, types] of Object.entries(TASK_FIELD_TYPES)) {
    if (json[field] !== undefined && ![...types, "null" as const].some((type) => hasType(json[field], type)))
      return { requirementId, field, description: `${field} is not of type ${types.join(" or ")}` };
  }
  return json.input === undefined || json.input === null
    ? { requirementId: "tasks.input-required", description: "input is missing" }
    : undefined;
}
