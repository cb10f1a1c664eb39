/** The legal forms of a request, besides the plain one that the other probes send. */

import { BOUNDARY_BYTES, BOUNDARY_COUNTS, buildNestedObject } from "../boundary-values.ts";
import { createUnknownId, type RequestOptions, type TaskFields } from "../index.ts";

export interface RequestForm {
  /** Completes "status 404, also with ...". */
  description: string;
  options?: RequestOptions;
  /** For POST /v1/responses. */
  fields?: TaskFields;
  /** Sends a new Idempotency-Key with each request. */
  hasIdempotencyKey?: true;
  /** The statuses with which a server may decline this form. */
  allowedStatuses?: number[];
}

export const UNKNOWN_FIELD = "x_conformance_unknown";

/** The schema allows any value in `metadata`, where the Responses API allows only strings. */
export const NON_STRING_METADATA = { conformance_count: 1, conformance_tree: buildNestedObject([true, null], 2) };

/** The fields that a message has when a client takes it from `input_items`. */
export function buildMessageItemFields(): object {
  return { id: createUnknownId("msg_"), status: "completed" };
}

/** No text sets a minimum for a server's size limit, or a status for a JSON body that exceeds it. */
function buildLargeBodyForm(minBodyBytes: number): RequestForm {
  const description = `a body of ${minBodyBytes} bytes (or status 413)`;
  return { description, options: { minBodyBytes }, allowedStatuses: [400, 413, 422] };
}

/** Apply to a body of any media type. */
export const HTTP_FORMS = {
  chunked: {
    description: "Transfer-Encoding: chunked (or status 411)",
    options: { headers: { "transfer-encoding": "chunked" } },
    allowedStatuses: [411],
  },
  headerCase: { description: "capitalized header names", options: { capitalizesHeaderNames: true } },
  idempotencyKey: { description: "a new Idempotency-Key", hasIdempotencyKey: true },
} satisfies Record<string, RequestForm>;

export const JSON_FORMS = {
  ...HTTP_FORMS,
  charset: {
    description: "Content-Type: application/json;charset=UTF-8",
    options: { headers: { "content-type": "application/json;charset=UTF-8" } },
  },
  past100Kb: buildLargeBodyForm(BOUNDARY_BYTES.past100Kb),
} satisfies Record<string, RequestForm>;

export const LARGER_BODY_FORMS = {
  past1Mib: buildLargeBodyForm(BOUNDARY_BYTES.past1Mib),
  severalMib: buildLargeBodyForm(BOUNDARY_BYTES.severalMib),
};

const TEXT_PART = { type: "input_text", text: "ok" };
const USER_MESSAGE = { role: "user", content: [TEXT_PART] };

export const TASK_BODY_FORMS = {
  stringContent: {
    description: "a message whose content is a string",
    fields: { input: [{ role: "user", content: "ok" }] },
  },
  itemFields: {
    description: "a message that has type, id and status",
    fields: { input: [{ ...USER_MESSAGE, ...buildMessageItemFields(), type: "message" }] },
  },
  emptyValues: {
    description: "empty instructions, tools and include, and each default stated",
    fields: { instructions: "", tools: [], include: [], stream: false, background: false, store: true },
  },
  nestedUnknown: {
    description: "an unknown field in a message and in its part",
    fields: { input: [{ role: "user", content: [{ ...TEXT_PART, [UNKNOWN_FIELD]: 1 }], [UNKNOWN_FIELD]: 1 }] },
  },
  responsesApiFields: {
    description: "Responses API fields that UHP does not define, such as temperature and reasoning",
    fields: {
      temperature: 0.5,
      top_p: 1,
      reasoning: { effort: "low" },
      text: { format: { type: "text" } },
      tool_choice: "auto",
      parallel_tool_calls: true,
      truncation: "disabled",
    },
  },
  metadata: {
    description: "metadata with values that are not strings",
    fields: {
      metadata: { ...NON_STRING_METADATA, conformance_list: Array.from({ length: BOUNDARY_COUNTS.past10 }, () => 0) },
    },
  },
  bareText: { description: "an input_text item outside a message", fields: { input: [TEXT_PART] } },
  otherRoles: {
    description: "system, developer and assistant messages",
    fields: {
      input: [
        ...["system", "developer"].map((role) => ({ ...USER_MESSAGE, role })),
        USER_MESSAGE,
        { role: "assistant", content: [{ type: "output_text", text: "ok", annotations: [] }] },
        USER_MESSAGE,
      ],
    },
  },
  stream: { description: "stream: true", fields: { stream: true } },
  background: { description: "background: true", fields: { background: true } },
} satisfies Record<string, RequestForm>;
