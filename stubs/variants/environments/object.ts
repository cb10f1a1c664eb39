import {
  defineVariant,
  deleteField,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  reverseList,
  updateField,
} from "../../patches/index.ts";
import { ENVIRONMENT_OBJECT_ROUTES, ENVIRONMENT_ROUTES } from "../../patches/routes.ts";

const NULLABLE_FIELDS = ["version", "latestVersion", "build"];

export default [
  defineVariant("environments-off", overrideOptions({ capabilities: { environments: false } })),
  defineVariant(
    "mount-under-another-root",
    overrideMethod("environments", "getMountPath", (_, { slug }) => `/srv/.projects/${slug}`),
  ),
  defineVariant(
    "slug-with-underscores",
    overrideMethod("environments", "buildSlug", (original, name) => original(name).replaceAll("-", "_")),
  ),
  defineVariant(
    "slug-cut-short",
    overrideMethod("environments", "buildSlug", (original, name) => original(name).slice(0, 24)),
  ),
  defineVariant(
    "environment-nulls-left-out",
    mutateSuccessResponse(
      ENVIRONMENT_OBJECT_ROUTES,
      ...NULLABLE_FIELDS.map((field) => updateField(field, (value) => value ?? undefined)),
    ),
  ),
  defineVariant(
    "environment-optional-fields-left-out",
    mutateSuccessResponse(
      ENVIRONMENT_OBJECT_ROUTES,
      deleteField("files"),
      deleteField("build"),
      deleteField("createdAt"),
      deleteField("updatedAt"),
    ),
  ),
  defineVariant(
    "environment-lists-reversed",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.list, reverseList("environments")),
    mutateSuccessResponse(ENVIRONMENT_ROUTES.tree, reverseList("entries")),
    mutateSuccessResponse([ENVIRONMENT_ROUTES.versions, ...ENVIRONMENT_OBJECT_ROUTES], reverseList("versions")),
  ),
];
