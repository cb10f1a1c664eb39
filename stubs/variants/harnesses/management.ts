import { generateId } from "../../../fixture/ids.ts";
import { isErrorCode } from "../../../src/protocol/error-codes.ts";
import { noRetirementPatch, rejectWhileBusyPatch, truncateNamePatch } from "../../patches/harnesses.ts";
import {
  applyIf,
  defineVariant,
  type Json,
  mutateAnyResponse,
  mutateErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  replaceWithError,
  reverseList,
  setField,
  setStatus,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_OBJECT_ROUTES, HARNESS_ROUTES, HARNESS_WRITE_ROUTES } from "../../patches/routes.ts";
import { storeSkillsAsBlobs } from "../../patches/skills.ts";
import { decodeBundleFile } from "../../server/harnesses/skills.ts";

export default [
  defineVariant("harness-names-truncated", truncateNamePatch),
  defineVariant("sessions-kept-on-delete", noRetirementPatch),
  defineVariant(
    "sessions-kept-in-silence",
    noRetirementPatch,
    mutateSuccessResponse(HARNESS_ROUTES.delete, setField("", {})),
  ),
  defineVariant(
    "retirement-offered-but-unused",
    overrideMethod("retirement", "shouldRetireSessions", () => false),
  ),
  defineVariant(
    "retired-sessions-readable",
    overrideMethod("retirement", "isRetired", () => false),
  ),
  defineVariant("busy-harness-refuses-delete", rejectWhileBusyPatch),
  defineVariant("no-harness-idempotency", overrideOptions({ capabilities: { harness_idempotency: false } })),
  defineVariant(
    "no-harness-etags",
    overrideMethod("etags", "supportsEtags", () => false),
  ),
  defineVariant(
    "other-base-ignored",
    overrideMethod("harnesses", "requireSameBase", () => undefined),
  ),
  defineVariant("supported-bases-untold", mutateErrorResponse("unsupported_base", setField("error.detail", null))),
  defineVariant(
    "missing-base-is-invalid-input",
    stubResponse(HARNESS_ROUTES.create, ({ body }) => body?.name && !body.base, replaceWithError(400, "invalid_input")),
  ),
  defineVariant(
    "bad-skills-are-400",
    mutateAnyResponse(
      HARNESS_WRITE_ROUTES,
      applyIf(({ body }) => body.error?.param?.startsWith("skills"), setStatus(400)),
    ),
  ),
  defineVariant(
    "unprocessable-harness-is-invalid-input",
    mutateAnyResponse(
      HARNESS_WRITE_ROUTES,
      applyIf(
        ({ status, body }) => status === 422 && !isErrorCode(body.error?.code),
        setField("error.code", "invalid_input"),
      ),
    ),
  ),
  defineVariant(
    "mcp-addresses-refused-by-policy",
    stubResponse(
      HARNESS_WRITE_ROUTES,
      ({ body }) => body?.mcp_servers?.some(({ url }: Json) => url?.includes(".invalid")),
      replaceWithError(422, "acme_address_refused"),
    ),
  ),
  defineVariant(
    "mcp-defaults-left-out",
    mutateSuccessResponse(
      HARNESS_OBJECT_ROUTES,
      updateField("mcpServers.*", ({ enabled, transport, ...rest }) => ({
        ...rest,
        ...(!enabled && { enabled }),
        ...(transport !== "http" && { transport }),
      })),
    ),
  ),
  defineVariant(
    "mcp-entries-get-new-ids",
    overrideMethod("configs", "parseMcpServer", (original, entry, index) => ({
      ...original(entry, index),
      acme_id: generateId("mcp_"),
    })),
  ),
  defineVariant(
    "harness-lists-reordered",
    mutateSuccessResponse(HARNESS_OBJECT_ROUTES, reverseList("skills"), reverseList("disabledTools")),
    mutateSuccessResponse(HARNESS_ROUTES.skillFiles, reverseList("files")),
  ),
  defineVariant(
    "skill-files-all-in-base64",
    mutateSuccessResponse(
      HARNESS_ROUTES.skillFiles,
      updateField("files.*", (file) => ({ path: file.path, content_b64: decodeBundleFile(file).toString("base64") })),
    ),
  ),
  defineVariant(
    "skills-out-of-line",
    storeSkillsAsBlobs(({ headers }) => headers.get("authorization")),
  ),
];
