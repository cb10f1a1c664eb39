import {
  defineDefect,
  deleteField,
  type Json,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  setField,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, HARNESS_WRITE_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "mcp-enabled-not-stored",
    "harnesses.mcp-round-trip",
    mutateRequest(HARNESS_ROUTES.create, deleteField("mcp_servers.*.enabled")),
  ),
  defineDefect(
    "mcp-transport-not-stored",
    "harnesses.mcp-round-trip",
    mutateRequest(HARNESS_WRITE_ROUTES, deleteField("mcp_servers.*.transport")),
  ),
  defineDefect(
    "mcp-url-loses-query",
    "harnesses.mcp-round-trip",
    mutateSuccessResponse(
      HARNESS_ROUTES.read,
      updateField("mcpServers.*.url", (url) => url.split("?")[0]),
    ),
  ),
  defineDefect(
    "disabled-tools-not-shown",
    "harnesses.disabled-tools-round-trip",
    mutateSuccessResponse(HARNESS_ROUTES.read, setField("disabledTools", [])),
  ),
  defineDefect(
    "disabled-tools-lost-on-update",
    "harnesses.disabled-tools-round-trip",
    mutateRequest(HARNESS_ROUTES.update, deleteField("disabled_tools")),
  ),
  defineDefect(
    "process-server-on-harness",
    "harnesses.mcp-remote-only",
    overrideMethod("configs", "parseMcpServer", (original, entry: Json, index) =>
      entry.transport === "stdio" ? entry : original(entry, index),
    ),
  ),
];
