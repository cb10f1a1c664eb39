import {
  createStatefulPatch,
  defineDefect,
  deleteField,
  mutateRequest,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  patchServices,
  setField,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "harness-update-answers-201",
    "harnesses.update",
    mutateSuccessResponse(HARNESS_ROUTES.update, setStatus(201)),
  ),
  defineDefect(
    "harness-update-ignores-budget",
    "harnesses.update",
    mutateRequest(HARNESS_ROUTES.update, deleteField("timeout_seconds")),
  ),
  defineDefect(
    "harness-update-enables-skills",
    "harnesses.update",
    mutateRequest(HARNESS_ROUTES.update, deleteField("skills.*.enabled")),
  ),
  defineDefect(
    "harness-update-adds-to-skills",
    "harnesses.update-replaces",
    overrideMethod("harnesses", "updateHarness", (original, caller, harness, body) => {
      const previousSkills = harness.config.skills;
      original(caller, harness, body);
      const { skills } = harness.config;
      skills.push(...previousSkills.filter(({ name }) => !skills.some((skill) => skill.name === name)));
    }),
  ),
  defineDefect(
    "harness-update-skips-empty-list",
    "harnesses.update-replaces",
    overrideMethod("configs", "parseConfig", (original, write) => {
      const config = original(write);
      return config.mcpServers.length > 0 ? config : { ...config, mcpServers: write.existing?.config.mcpServers ?? [] };
    }),
  ),
  defineDefect(
    "harness-update-merges",
    "harnesses.update-drops-omitted",
    overrideMethod("configs", "parseConfig", (original, write) =>
      original({ ...write, body: { systemPrompt: write.existing?.config.systemPrompt, ...write.body } }),
    ),
  ),
  defineDefect(
    "harness-update-answers-sent-id",
    "harnesses.update-keeps-id",
    mutateSuccessResponse(
      HARNESS_ROUTES.update,
      updateField("id", (id, { call }) => call.body.id ?? id),
    ),
  ),
  defineDefect(
    "harness-update-takes-created-at",
    "harnesses.update-keeps-created-at",
    overrideMethod("harnesses", "updateHarness", (original, caller, harness, body) => {
      original(caller, harness, body);
      Object.assign(harness, { createdAt: body.createdAt ?? harness.createdAt });
    }),
  ),
  defineDefect(
    "harness-update-resets-created-at",
    "harnesses.update-keeps-created-at",
    createStatefulPatch((_, clock) =>
      overrideMethod("harnesses", "updateHarness", (original, caller, harness, body) => {
        original(caller, harness, body);
        harness.createdAt = Math.floor(clock.now());
      }),
    ),
  ),
  defineDefect(
    "harness-update-changes-base",
    "harnesses.update-keeps-base",
    patchServices(({ harnesses, configs }) => {
      harnesses.requireSameBase = (harness, body) => {
        harness.base = configs.parseBase(body);
      };
    }),
  ),
  defineDefect(
    "unknown-harness-update-generic-code",
    "harnesses.update-not-found",
    mutateRouteErrorResponse(HARNESS_ROUTES.update, 404, setField("error.code", "not_found")),
  ),
  defineDefect(
    "unknown-harness-delete-succeeds",
    "harnesses.delete-not-found",
    mutateRouteErrorResponse(HARNESS_ROUTES.delete, 404, setStatus(200), setField("", { deleted: true })),
  ),
  defineDefect(
    "harness-update-merges-skill-folder",
    "harnesses.update-replaces",
    overrideMethod("configs", "parseConfig", (original, write) => {
      const config = original(write);
      for (const { name, files } of config.skills) {
        const previousFiles = write.existing?.config.skills.find((skill) => skill.name === name)?.files ?? [];
        files.push(...previousFiles.filter(({ path }) => !files.some((file) => file.path === path)));
      }
      return config;
    }),
  ),
  defineDefect(
    "harness-update-keeps-known-mcp-url",
    "harnesses.mcp-round-trip",
    overrideMethod("configs", "parseConfig", (original, write) => {
      const config = original(write);
      for (const server of config.mcpServers) {
        server.url = write.existing?.config.mcpServers.find(({ name }) => name === server.name)?.url ?? server.url;
      }
      return config;
    }),
  ),
];
