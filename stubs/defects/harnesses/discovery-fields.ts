import {
  applyIf,
  changeFieldType,
  defineDefect,
  deleteField,
  type Mutation,
  mutateSuccessResponse,
  type ServerPatchSet,
  setField,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";
import { BUILT_IN_HARNESS_ID } from "../../server/harnesses/harnesses.ts";

const MCP_SERVER = { name: "docs", url: "https://mcp.example/" };

/** Mutates only the GET of the built-in harness, so that tasks and harness management still work. */
function defineHarnessReadDefect(id: string, requirement: string, mutation: Mutation): ServerPatchSet {
  return defineDefect(
    id,
    `harnesses.${requirement}`,
    mutateSuccessResponse(HARNESS_ROUTES.read, applyIf({ id: BUILT_IN_HARNESS_ID }, mutation)),
  );
}

export default [
  defineHarnessReadDefect(
    "harness-id-unprefixed",
    "field-id",
    updateField("id", (id) => id.replace("chrn_", "")),
  ),
  defineHarnessReadDefect("harness-without-name", "field-name", deleteField("name")),
  defineHarnessReadDefect(
    "harness-base-is-an-object",
    "field-base",
    updateField("base", (id) => ({ id })),
  ),
  defineHarnessReadDefect("harness-without-object", "field-object", deleteField("object")),
  defineHarnessReadDefect(
    "harness-created-at-in-seconds",
    "field-created-at",
    updateField("createdAt", (ms) => Math.floor(ms / 1000)),
  ),
  defineHarnessReadDefect("harness-without-created-at", "field-created-at-present", deleteField("createdAt")),
  defineHarnessReadDefect("harness-base-label-null", "field-base-label", setField("baseLabel", null)),
  defineHarnessReadDefect("harness-default-model-null", "field-default-model", setField("defaultModel", null)),
  defineHarnessReadDefect("harness-system-prompt-is-a-number", "field-system-prompt", changeFieldType("systemPrompt")),
  defineHarnessReadDefect("harness-max-step-is-text", "field-max-step", setField("maxStep", "")),
  defineHarnessReadDefect("harness-timeout-is-text", "field-timeout-seconds", setField("timeoutSeconds", "600")),
  defineHarnessReadDefect("harness-skills-are-names", "field-skills", setField("skills", ["review"])),
  defineHarnessReadDefect(
    "harness-disabled-tools-joined",
    "field-disabled-tools",
    updateField("disabledTools", (tools) => tools.join(",")),
  ),
  defineHarnessReadDefect("harness-plugins-null", "field-plugins", setField("plugins", null)),
  defineHarnessReadDefect("harness-environment-by-name", "field-environment", setField("environment", "default")),
  defineHarnessReadDefect(
    "harness-mcp-servers-by-name",
    "field-mcp-servers",
    setField("mcpServers", { docs: MCP_SERVER }),
  ),
  defineHarnessReadDefect(
    "listed-mcp-server-without-name",
    "mcp-name",
    setField("mcpServers", [{ url: MCP_SERVER.url }]),
  ),
  defineHarnessReadDefect(
    "listed-mcp-server-without-url",
    "mcp-url",
    setField("mcpServers", [{ name: MCP_SERVER.name }]),
  ),
  defineHarnessReadDefect(
    "listed-mcp-transport-misnamed",
    "mcp-transport",
    setField("mcpServers", [{ ...MCP_SERVER, transport: "streamable-http" }]),
  ),
];
