import {
  applyIf,
  defineDefect,
  filterList,
  type Mutation,
  mutateOutputItems,
  mutateRequest,
  mutateResponseObject,
  mutateSuccessResponse,
  overrideMethod,
  rejectMatchingTasks,
  setField,
  updateField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

const IGNORED_FIELDS_PATH = "metadata.ignored_fields";

function omitIgnoredField(field: string): Mutation {
  return filterList(IGNORED_FIELDS_PATH, (name) => name !== field);
}

export default [
  defineDefect(
    "tools-refused",
    "tasks.tools-accepted",
    rejectMatchingTasks((body) => body.tools),
  ),
  defineDefect(
    "include-refused",
    "tasks.include-accepted",
    rejectMatchingTasks((body) => body.include),
  ),
  defineDefect("tools-not-reported", "tasks.tools-reported-ignored", mutateResponseObject(omitIgnoredField("tools"))),
  defineDefect(
    "include-not-reported",
    "tasks.include-reported-ignored",
    mutateResponseObject(omitIgnoredField("include")),
  ),
  defineDefect(
    "ignored-fields-joined",
    "tasks.ignored-fields-shape",
    mutateResponseObject(updateField(IGNORED_FIELDS_PATH, (names) => names.join(","))),
  ),
  defineDefect(
    "reserved-fields-always-reported",
    "tasks.ignored-fields-only-sent",
    mutateResponseObject(
      applyIf(({ body }) => !body.metadata.ignored_fields, setField(IGNORED_FIELDS_PATH, ["tools", "include"])),
    ),
  ),
  defineDefect(
    "ignored-fields-name-a-default",
    "tasks.ignored-fields-only-sent",
    mutateResponseObject(updateField(IGNORED_FIELDS_PATH, (names) => [...names, "temperature"])),
  ),
  defineDefect(
    "declared-tool-awaits-the-client",
    "tasks.tools-no-effect",
    mutateSuccessResponse(
      RESPONSE_ROUTES.create,
      applyIf(
        ({ call }) => call.body.tools,
        filterList("output", ({ type }) => type !== "function_call_output"),
      ),
    ),
  ),
  defineDefect(
    "include-adds-encrypted-reasoning",
    "tasks.include-no-effect",
    mutateSuccessResponse(
      RESPONSE_ROUTES.create,
      applyIf(
        ({ call }) => call.body.include?.includes("reasoning.encrypted_content"),
        mutateOutputItems("reasoning", setField("encrypted_content", "gAAAA")),
      ),
    ),
  ),
  defineDefect(
    "ignored-fields-inherited",
    "tasks.ignored-fields-only-sent",
    overrideMethod("tasks", "acceptTask", (original, task) => {
      const inheritedIgnoredFields = task.session.turns.at(-1)?.metadata.ignored_fields;
      if (inheritedIgnoredFields) task.turn.metadata.ignored_fields ??= inheritedIgnoredFields;
      original(task);
    }),
  ),
  defineDefect(
    "empty-reserved-fields-not-reported",
    "tasks.tools-reported-ignored tasks.include-reported-ignored",
    mutateRequest(RESPONSE_ROUTES.create, ({ body }) => {
      for (const name of ["tools", "include"]) if (body?.[name]?.length === 0) delete body[name];
    }),
  ),
];
