import Type from "typebox";
import { CONFORMANCE_CLASSES } from "../capabilities.ts";
import {
  booleanSchema,
  defineMap,
  defineObject,
  definePartialObject,
  markAddedIn,
  stringSchema,
  uriSchema,
} from "./builders.ts";

export const Capabilities = defineMap(booleanSchema);

export const Discovery = defineObject(
  {
    object: Type.Literal("uhp.discovery"),
    protocol: Type.Literal("uhp"),
    versions: Type.Array(stringSchema, { minItems: 1, description: "a non-empty array" }),
    default_version: stringSchema,
    conformance_class: Type.Enum([...CONFORMANCE_CLASSES]),
    capabilities: Capabilities,
  },
  {
    implementation: definePartialObject({ name: stringSchema, version: stringSchema }),
    ...markAddedIn("2026-09-12", { plugin_schemas: Type.Array(uriSchema) }),
  },
);
