import { mutateRequest, updateField } from "./index.ts";
import { overrideMethod, overrideOptions } from "./middleware.ts";
import { HARNESS_WRITE_ROUTES } from "./routes.ts";

const MAX_NAME_LENGTH = 32;

export const truncateNamePatch = mutateRequest(
  HARNESS_WRITE_ROUTES,
  updateField("name", (name) => (typeof name === "string" ? name.slice(0, MAX_NAME_LENGTH) : name)),
);

export const noRetirementPatch = overrideOptions({ capabilities: { harness_retirement: false } });

export const rejectWhileBusyPatch = overrideMethod("retirement", "shouldRejectWhileBusy", () => true);
