import Type from "typebox";
import {
  anyObjectSchema,
  booleanSchema,
  countSchema,
  defineObject,
  definePartialObject,
  definePrefixedString,
  defineTypeBranches,
  integerSchema,
  makeNullable,
  markAddedIn,
  markAmended,
  stringArraySchema,
  stringSchema,
} from "./builders.ts";
import { Error as ErrorObject } from "./errors.ts";
import { Annotation } from "./files.ts";

const questionKind = Type.Enum(["choice", "confirm", "free_text", "secret"]);

export const ContentPart = defineObject(
  { type: stringSchema },
  { text: stringSchema, annotations: Type.Array(Annotation) },
);

/** The types of an item's fields. It requires none but `type`, so an item that has only just begun fits too. */
export const OutputItem = defineTypeBranches(
  defineObject(
    { type: stringSchema },
    {
      id: stringSchema,
      status: stringSchema,
      role: stringSchema,
      content: Type.Array(ContentPart),
      summary: Type.Array(anyObjectSchema),
      call_id: stringSchema,
      name: stringSchema,
      arguments: stringSchema,
      output: stringSchema,
    },
  ),
  {
    input_request: definePartialObject(
      markAddedIn(
        "2026-10-19",
        markAmended({
          kind: questionKind,
          prompt: stringSchema,
          options: Type.Array(defineObject({ id: stringSchema, label: stringSchema })),
          expires_at: integerSchema,
        }),
      ),
    ),
  },
);

/** The fields that the tasks chapter gives a finished item of each type. */
export const OutputItemPayload = defineTypeBranches(defineObject({ type: stringSchema }), {
  message: defineObject({ content: Type.Array(anyObjectSchema) }),
  function_call: defineObject({ call_id: stringSchema, name: stringSchema, arguments: stringSchema }),
  function_call_output: defineObject({ call_id: stringSchema, output: stringSchema }),
  input_request: defineObject({ id: definePrefixedString("inreq_"), kind: questionKind, prompt: stringSchema }),
});

export const Usage = definePartialObject({
  input_tokens: countSchema,
  output_tokens: countSchema,
  total_tokens: countSchema,
  cache_read_tokens: countSchema,
  cache_write_tokens: countSchema,
});

export const ResponseStatus = Type.Enum(["in_progress", "completed", "failed", "incomplete", "cancelled"]);

/** Apart from `Response`, because `reason` became required only after 2026-10-19 was published. */
export const IncompleteDetails = makeNullable(defineObject({ reason: stringSchema }));

export const Response = defineObject(
  {
    id: definePrefixedString("resp_"),
    object: Type.Literal("response"),
    created_at: integerSchema,
    status: ResponseStatus,
    model: stringSchema,
    output: Type.Array(OutputItem),
  },
  {
    error: makeNullable(ErrorObject),
    incomplete_details: makeNullable(
      definePartialObject(markAddedIn("2026-10-19", markAmended({ reason: stringSchema }))),
    ),
    previous_response_id: makeNullable(stringSchema),
    store: booleanSchema,
    usage: makeNullable(Usage),
    metadata: definePartialObject({
      session_id: stringSchema,
      requested_model: stringSchema,
      model_fallback: booleanSchema,
      model_fallback_reason: stringSchema,
      ...markAmended({ ignored_fields: stringArraySchema }),
      ...markAddedIn("2026-09-28", { environment: stringSchema }),
      ...markAddedIn(
        "2026-10-19",
        markAmended({ branched_from: stringSchema, voided_input_requests: stringArraySchema }),
      ),
    }),
  },
);

export const InputItemList = definePartialObject({ object: Type.Literal("list"), data: Type.Array(anyObjectSchema) });

export const Deleted = definePartialObject({ id: stringSchema, deleted: booleanSchema });
