import {
  applyIf,
  changeFieldType,
  defineDefect,
  deleteField,
  type Mutation,
  mutateSuccessResponse,
  overrideOptions,
  replaceWithError,
  type ServerPatch,
  setField,
  setHeader,
  setStatus,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { SERVER_ROUTES } from "../../patches/routes.ts";

function mutateAuthenticatedDiscovery(...mutations: Mutation[]): ServerPatch {
  return mutateSuccessResponse(
    SERVER_ROUTES.discovery,
    applyIf(({ call }) => call.headers.has("authorization"), ...mutations),
  );
}

export default [
  defineDefect(
    "discovery-answers-203",
    "lifecycle.discovery-served",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setStatus(203)),
  ),
  defineDefect(
    "discovery-needs-token",
    "lifecycle.discovery-without-token",
    stubResponse(
      SERVER_ROUTES.discovery,
      ({ headers }) => !headers.has("authorization"),
      replaceWithError(401, "missing_credential"),
    ),
  ),
  defineDefect(
    "discovery-refuses-token",
    "lifecycle.discovery-with-token",
    mutateAuthenticatedDiscovery(replaceWithError(400, "invalid_input")),
  ),
  defineDefect(
    "discovery-names-account",
    "lifecycle.discovery-not-principal-specific",
    mutateAuthenticatedDiscovery(setField("account", "acct_1")),
  ),
  defineDefect(
    "discovery-capabilities-by-plan",
    "lifecycle.discovery-not-principal-specific",
    mutateAuthenticatedDiscovery(setField("capabilities.idempotency", false)),
  ),
  defineDefect(
    "discovery-wrong-object",
    "lifecycle.discovery-object",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setField("object", "discovery")),
  ),
  defineDefect(
    "discovery-upper-case-protocol",
    "lifecycle.discovery-protocol",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setField("protocol", "UHP")),
  ),
  defineDefect(
    "discovery-without-versions",
    "lifecycle.discovery-versions",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setField("versions", [])),
  ),
  defineDefect(
    "discovery-capability-as-text",
    "lifecycle.discovery-capabilities",
    mutateSuccessResponse(SERVER_ROUTES.discovery, changeFieldType("capabilities.idempotency")),
  ),
  defineDefect(
    "discovery-implementation-as-text",
    "schema.discovery-valid",
    mutateSuccessResponse(SERVER_ROUTES.discovery, changeFieldType("implementation")),
  ),
  defineDefect(
    "default-version-not-listed",
    "lifecycle.discovery-default-version",
    mutateSuccessResponse(
      SERVER_ROUTES.discovery,
      updateField("versions", (versions, { body }) =>
        versions.filter((version: string) => version !== body.default_version),
      ),
    ),
  ),
  defineDefect(
    "discovery-unknown-class",
    "lifecycle.discovery-class",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setField("conformance_class", "basic")),
  ),
  defineDefect(
    "discovery-upper-case-class",
    "lifecycle.discovery-class",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setField("conformance_class", "Full")),
  ),
  defineDefect(
    "version-listed-as-semver",
    "lifecycle.version-is-date",
    mutateSuccessResponse(
      SERVER_ROUTES.discovery,
      updateField("versions", (versions) => [...versions, "1.0"]),
    ),
  ),
  defineDefect(
    "version-header-as-semver",
    "lifecycle.version-is-date",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setHeader("UHP-Version", "1.0")),
  ),
  defineDefect(
    "lacking-capability-omitted",
    "lifecycle.capability-false-not-omitted",
    overrideOptions({ capabilities: { idempotency: false } }),
    mutateSuccessResponse(SERVER_ROUTES.discovery, deleteField("capabilities.idempotency")),
  ),
  defineDefect(
    "core-without-cancellation",
    "lifecycle.class-consistent-core",
    overrideOptions({ class: "core", capabilities: { cancellation: false } }),
  ),
  defineDefect(
    "full-without-streaming",
    "architecture.class-cumulative",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setField("capabilities.streaming", false)),
  ),
  defineDefect(
    "extended-without-file-input",
    "lifecycle.class-consistent-extended",
    overrideOptions({ class: "extended", capabilities: { files_input: false } }),
  ),
  defineDefect(
    "full-without-harness-management",
    "lifecycle.class-consistent-full",
    overrideOptions({ capabilities: { harness_management: false } }),
  ),
  ...["session_listing", "files_input"].map((capability) =>
    defineDefect(
      `core-advertises-${capability.replace("_", "-")}`,
      "architecture.no-false-advertising",
      overrideOptions({ class: "core" }),
      mutateSuccessResponse(SERVER_ROUTES.discovery, setField(`capabilities.${capability}`, true)),
    ),
  ),
];
