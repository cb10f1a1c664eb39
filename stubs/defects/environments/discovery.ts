import {
  defineDefect,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  rejectRoute,
  setField,
} from "../../patches/index.ts";
import { ENVIRONMENT_ROUTES, SERVER_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "environment-directories-not-served",
    "environments.capability-means-all-endpoints",
    rejectRoute(ENVIRONMENT_ROUTES.makeDirectory, 501, "not_implemented"),
  ),
  defineDefect(
    "unknown-environment-generic-code",
    "environments.error-not-found",
    mutateRouteErrorResponse(ENVIRONMENT_ROUTES.versions, 404, setField("error.code", "not_found")),
  ),
  defineDefect(
    "environments-served-unreported",
    "environments.absent-answers-404",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setField("capabilities.environments", false)),
  ),
];
