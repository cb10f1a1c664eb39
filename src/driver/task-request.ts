import { formatPrompt, type Step } from "../common/prompt.ts";
import type { ApiRequest } from "../http/request.ts";
import type { Target } from "./target.ts";

/**
 * The body of POST /v1/responses. `steps` become its `input` (by default, a one-word reply), and the run's harness
 * and model are filled in. A field set to undefined, in `metadata` too, is left out.
 */
export interface TaskFields {
  steps?: Step[];
  metadata?: Record<string, unknown>;
  [field: string]: unknown;
}

export const MINIMAL_TASK_STEPS: Step[] = [{ do: "say", text: "ok" }];

export function buildTaggedPrompt({ runTag }: Target, steps: Step[]): string {
  return `(${runTag})\n${formatPrompt(...steps)}`;
}

export function buildTaskRequest(target: Target, fields: TaskFields, options: Partial<ApiRequest> = {}): ApiRequest {
  const { steps = MINIMAL_TASK_STEPS, metadata, ...rest } = fields;
  const { harness, model } = target;
  const mergedMetadata = { harness_id: harness?.id, ...metadata };
  const hasMetadata = Object.values(mergedMetadata).some((value) => value !== undefined);
  const body = {
    input: buildTaggedPrompt(target, steps),
    model,
    ...rest,
    metadata: hasMetadata ? mergedMetadata : undefined,
  };
  // The default of `fetch`, curl and httpx: `stream` alone selects the event stream.
  const acceptHeader = rest.stream === true ? "*/*" : null;
  return {
    method: "POST",
    path: "/v1/responses",
    // A JSON round trip drops undefined fields, so the recorded value equals the sent body.
    json: options.body === undefined ? JSON.parse(JSON.stringify(body)) : undefined,
    ...options,
    headers: { accept: acceptHeader, "content-type": "application/json", ...options.headers },
  };
}
