import Type from "typebox";
import {
  anyObjectSchema,
  booleanSchema,
  defineObject,
  definePartialObject,
  integerSchema,
  makeNullable,
  markAddedIn,
  markAmended,
  stringSchema,
} from "./builders.ts";

export const Session = defineObject(
  { id: stringSchema },
  {
    object: Type.Literal("session"),
    harness_id: stringSchema,
    title: stringSchema,
    status: stringSchema,
    created_at: integerSchema,
    updated_at: integerSchema,
    ...markAddedIn("2026-09-28", { environment: stringSchema }),
    ...markAddedIn(
      "2026-10-19",
      markAmended({
        branched_from: defineObject(
          { response_id: stringSchema, session_id: stringSchema },
          { turn: Type.Integer({ minimum: 1 }) },
        ),
      }),
    ),
  },
);

export const SessionList = defineObject({ sessions: Type.Array(Session) }, { next_cursor: makeNullable(stringSchema) });

export const TurnItem = defineObject(markAmended({ id: stringSchema, status: stringSchema }), {
  ...markAmended({
    user: stringSchema,
    assistant: stringSchema,
    tools: Type.Array(anyObjectSchema),
    files: Type.Array(anyObjectSchema),
  }),
  ...markAddedIn(
    "2026-10-19",
    markAmended({
      imported: booleanSchema,
      created_at: integerSchema,
      completed_at: makeNullable(integerSchema),
    }),
  ),
});

export const TurnList = definePartialObject({ turns: Type.Array(TurnItem) });

export const SessionShare = defineObject(
  markAmended({ id: stringSchema, url: stringSchema }),
  markAmended({ object: stringSchema, enabled: booleanSchema }),
);

export const SessionCancelled = definePartialObject({ id: stringSchema, status: stringSchema });
