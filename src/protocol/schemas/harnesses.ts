import Type from "typebox";
import {
  booleanSchema,
  defineMap,
  defineObject,
  definePartialObject,
  definePrefixedString,
  integerSchema,
  makeNullable,
  markAddedIn,
  stringArraySchema,
  stringSchema,
} from "./builders.ts";
import { Plugin } from "./plugins.ts";
import { Skill } from "./skills.ts";

export const McpServer = defineObject(
  { name: stringSchema, url: stringSchema },
  {
    transport: Type.Enum(["http", "sse"]),
    enabled: booleanSchema,
    headers: defineMap(stringSchema),
    auth: stringSchema,
  },
);

export const Harness = defineObject(
  { id: definePrefixedString("chrn_"), name: stringSchema, base: stringSchema },
  {
    object: Type.Literal("harness"),
    baseLabel: stringSchema,
    defaultModel: stringSchema,
    systemPrompt: stringSchema,
    mcpServers: Type.Array(McpServer),
    skills: Type.Array(Skill),
    disabledTools: stringArraySchema,
    maxStep: makeNullable(integerSchema),
    timeoutSeconds: makeNullable(integerSchema),
    createdAt: integerSchema,
    ...markAddedIn("2026-09-12", { plugins: Type.Array(Plugin) }),
    ...markAddedIn("2026-09-28", { environment: stringSchema }),
  },
);

export const HarnessList = defineObject({ harnesses: Type.Array(Harness) });

export const HarnessDeleted = definePartialObject({
  id: stringSchema,
  deleted: booleanSchema,
  ...markAddedIn("2026-10-19", { sessions: Type.Enum(["kept", "retired"]), restorableUntil: integerSchema }),
});

export const Model = defineObject(
  { id: stringSchema, available: booleanSchema },
  { label: stringSchema, backend: stringSchema, default: booleanSchema },
);

export const ModelCatalog = defineObject({
  backends: defineMap(defineObject({ default: stringSchema, models: Type.Array(Model) })),
});

export const HarnessModels = defineObject(
  { models: Type.Array(Model) },
  { harness_id: stringSchema, backend: stringSchema, default: stringSchema, fallback: stringSchema },
);
