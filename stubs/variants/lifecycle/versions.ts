import { NEWEST_VERSION, PROTOCOL_VERSIONS } from "../../../src/protocol/versions.ts";
import {
  applyIf,
  defineVariant,
  type MutableMessage,
  mutateAnyResponse,
  mutateErrorResponse,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  setField,
  setHeader,
  updateField,
} from "../../patches/index.ts";
import { SERVER_ROUTES } from "../../patches/routes.ts";

const FUTURE_VERSION = "2027-06-01";

const addFutureVersion = (versions: string[]): string[] => [FUTURE_VERSION, ...versions];

function resolvesToFutureVersion({ call }: MutableMessage): boolean {
  return (call.headers.get("UHP-Version") ?? FUTURE_VERSION) === FUTURE_VERSION;
}

export default [
  defineVariant("newest-version-alone", overrideOptions({ versions: [NEWEST_VERSION] })),
  defineVariant(
    "versions-with-gaps-in-any-order",
    overrideOptions({ versions: ["2026-09-28", "2026-10-19", "2026-08-11"] }),
  ),
  defineVariant("default-version-is-oldest", overrideOptions({ defaultVersion: PROTOCOL_VERSIONS[0] })),
  defineVariant(
    "newer-capabilities-under-older-version",
    overrideOptions({ versions: ["2026-09-12"] }),
    overrideMethod("discovery", "getCapabilities", (original, version) => ({ ...original(version), memories: true })),
  ),
  defineVariant(
    "default-version-newer-than-known",
    mutateRequest("*", applyIf(resolvesToFutureVersion, setHeader("UHP-Version", null))),
    mutateAnyResponse("*", applyIf(resolvesToFutureVersion, setHeader("UHP-Version", FUTURE_VERSION))),
    mutateSuccessResponse(
      SERVER_ROUTES.discovery,
      updateField("versions", addFutureVersion),
      setField("default_version", FUTURE_VERSION),
    ),
    mutateErrorResponse("unsupported_protocol_version", updateField("error.detail.supported", addFutureVersion)),
  ),
];
