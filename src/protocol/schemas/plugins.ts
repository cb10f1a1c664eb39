import Type from "typebox";
import {
  anyObjectSchema,
  booleanSchema,
  defineConditional,
  defineMap,
  defineObject,
  definePartialObject,
  definePatternString,
  stringArraySchema,
  stringSchema,
  uriSchema,
} from "./builders.ts";
import { SkillFile } from "./skills.ts";

const pluginName = definePatternString(
  /^(?=.{1,64}$)(?!.*(--|\.\.))[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/,
  'a name of 1 to 64 characters from a-z, 0-9, "-" and ".", with a letter or digit at each end and no "--" or ".."',
);

export const PluginManifest = defineObject(
  { $schema: uriSchema, name: pluginName },
  {
    version: stringSchema,
    description: stringSchema,
    author: definePartialObject({ name: stringSchema, email: stringSchema, url: stringSchema }),
    homepage: stringSchema,
    repository: stringSchema,
    license: stringSchema,
    keywords: stringArraySchema,
    extensions: defineMap(anyObjectSchema),
  },
);

export const PluginMcpServer = {
  ...defineObject(
    { name: stringSchema },
    {
      transport: Type.Enum(["http", "sse", "stdio"]),
      url: stringSchema,
      headers: defineMap(stringSchema),
      command: stringSchema,
      args: stringArraySchema,
      env: defineMap(stringSchema),
      cwd: stringSchema,
      enabled: booleanSchema,
    },
  ),
  ...defineConditional(
    defineObject({ transport: Type.Literal("stdio") }),
    defineObject({ command: stringSchema }),
    defineObject({ url: stringSchema }),
  ),
};

export const PluginSkill = defineObject({ name: stringSchema }, { description: stringSchema });

export const PluginSkipped = defineObject({ path: stringSchema, reason: stringSchema });

export const Plugin = defineObject(
  { name: pluginName },
  {
    enabled: booleanSchema,
    files: Type.Array(SkillFile),
    blob: stringSchema,
    manifest: PluginManifest,
    mcpServers: Type.Array(PluginMcpServer),
    skills: Type.Array(PluginSkill),
    skipped: Type.Array(PluginSkipped),
  },
);
