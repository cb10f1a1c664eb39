import {
  anyObjectSchema,
  countSchema,
  defineObject,
  defineTypeBranches,
  makeNullable,
  stringSchema,
} from "./builders.ts";
import { Annotation } from "./files.ts";
import { ContentPart, OutputItem, Response } from "./tasks.ts";

/** The types of an event's fields, whatever the event's own type. */
export const Event = defineObject(
  { type: stringSchema, sequence_number: countSchema },
  {
    response: Response,
    item: OutputItem,
    part: ContentPart,
    annotation: Annotation,
    delta: stringSchema,
    text: stringSchema,
    arguments: stringSchema,
    item_id: stringSchema,
    output_index: countSchema,
    content_index: countSchema,
    summary_index: countSchema,
    annotation_index: countSchema,
    code: stringSchema,
    message: stringSchema,
    param: makeNullable(stringSchema),
  },
);

const withResponse = defineObject({ response: anyObjectSchema });
const withDelta = defineObject({ delta: stringSchema });
const withPart = defineObject({ part: anyObjectSchema });

/**
 * The fields that the streaming chapter names for each type of event. It names none for `response.in_progress` or
 * for a part that opens. What lies inside a field is left to `Event`, so that one mistake is not reported twice.
 */
export const EventPayload = defineTypeBranches(anyObjectSchema, {
  "response.created": withResponse,
  "response.completed": withResponse,
  "response.incomplete": withResponse,
  "response.failed": withResponse,
  "response.output_item.added": defineObject({ output_index: countSchema, item: anyObjectSchema }),
  "response.output_item.done": defineObject({ item: anyObjectSchema }),
  "response.output_text.delta": withDelta,
  "response.output_text.done": defineObject({ text: stringSchema }),
  "response.output_text.annotation.added": defineObject({ annotation: anyObjectSchema }),
  "response.content_part.done": withPart,
  "response.reasoning_summary_text.delta": withDelta,
  "response.reasoning_summary_part.done": withPart,
  "response.function_call_arguments.delta": withDelta,
  "response.function_call_arguments.done": defineObject({ arguments: stringSchema }),
  error: defineObject({ code: stringSchema, message: stringSchema }),
});
