import { PROTOCOL_VERSIONS } from "../../../src/protocol/versions.ts";
import {
  defineDefect,
  mutateSuccessResponse,
  overrideOptions,
  rejectRoute,
  setField,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, SERVER_ROUTES } from "../../patches/routes.ts";

const NEXT_SCHEMA = "https://agent-plugins.org/schemas/1.1.0/plugin.schema.json";

export default [
  defineDefect(
    "plugin-schemas-empty",
    "plugins.schemas-listed",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setField("plugin_schemas", [])),
  ),
  defineDefect(
    "listed-schema-refused",
    "plugins.listed-schema-accepted",
    mutateSuccessResponse(
      SERVER_ROUTES.discovery,
      updateField("plugin_schemas", (schemas) => [...schemas, NEXT_SCHEMA]),
    ),
  ),
  defineDefect(
    "plugins-without-export",
    "plugins.no-partial-capability plugins.export",
    rejectRoute(HARNESS_ROUTES.export, 404, "not_found"),
  ),
  defineDefect(
    "plugins-drop-first-version",
    "plugins.serves-previous-version",
    overrideOptions({ versions: PROTOCOL_VERSIONS.slice(1) }),
  ),
];
