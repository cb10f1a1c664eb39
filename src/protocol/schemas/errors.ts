import Type from "typebox";
import { ERROR_TYPES } from "../error-codes.ts";
import { anyObjectSchema, booleanSchema, defineObject, makeNullable, stringSchema } from "./builders.ts";

const ErrorObject = defineObject(
  { type: Type.Enum([...ERROR_TYPES]), code: stringSchema, message: stringSchema },
  { param: makeNullable(stringSchema), detail: makeNullable(anyObjectSchema) },
);

export { ErrorObject as Error };

export const ErrorEnvelope = defineObject({ error: ErrorObject }, { detail: stringSchema });

/** The `error.detail` of a task that the server's own restart ended. */
export const InterruptedDetail = defineObject(
  { reason: Type.Literal("interrupted") },
  { workspace: Type.Enum(["kept", "checkpoint", "lost"]), effects_may_repeat: booleanSchema },
);
