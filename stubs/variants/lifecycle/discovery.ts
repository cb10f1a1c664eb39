import { CAPABILITIES, CAPABILITY_NAMES, type Capability } from "../../../src/protocol/capabilities.ts";
import {
  defineVariant,
  deleteField,
  mutateSuccessResponse,
  overrideOptions,
  type ServerPatchSet,
} from "../../patches/index.ts";
import { SERVER_ROUTES } from "../../patches/routes.ts";

const OPTIONAL_CAPABILITIES = CAPABILITY_NAMES.filter((name) => !CAPABILITIES[name].requiredAt);

function defineCapabilityVariant(id: string, isEnabled: (capability: Capability) => boolean): ServerPatchSet {
  const capabilities = Object.fromEntries(OPTIONAL_CAPABILITIES.map((name) => [name, isEnabled(name)]));
  return defineVariant(id.replaceAll("_", "-"), overrideOptions({ capabilities }));
}

export default [
  defineVariant("class-core", overrideOptions({ class: "core" })),
  defineVariant("class-extended", overrideOptions({ class: "extended" })),
  defineVariant(
    "capabilities-beyond-class",
    overrideOptions({
      class: "core",
      capabilities: { files_input: true, session_listing: true, harness_management: true },
    }),
  ),
  defineVariant(
    "discovery-without-implementation",
    mutateSuccessResponse(SERVER_ROUTES.discovery, deleteField("implementation")),
  ),
  defineCapabilityVariant("no-optional-capability", () => false),
  ...OPTIONAL_CAPABILITIES.map((name) =>
    defineCapabilityVariant(`only-capability-${name}`, (capability) => capability === name),
  ),
  ...OPTIONAL_CAPABILITIES.map((name) =>
    defineCapabilityVariant(`without-capability-${name}`, (capability) => capability !== name),
  ),
];
