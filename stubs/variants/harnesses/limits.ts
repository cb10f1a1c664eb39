import {
  createStatefulPatch,
  defineVariant,
  type Json,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  replaceWithError,
  setField,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, HARNESS_WRITE_ROUTES } from "../../patches/routes.ts";

const MAX_BODY_BYTES = 64 * 1024;

export default [
  defineVariant(
    "harness-budgets-of-its-own",
    stubResponse(
      HARNESS_WRITE_ROUTES,
      ({ body }) => body?.max_step === 1,
      replaceWithError(422, "acme_budget_too_small"),
    ),
    overrideMethod("configs", "parseConfig", (original, write) => {
      const config = original(write);
      return { ...config, timeoutSeconds: config.timeoutSeconds ?? 180 };
    }),
  ),
  defineVariant(
    "harness-writes-limited-in-size",
    stubResponse(
      HARNESS_WRITE_ROUTES,
      ({ body }) => JSON.stringify(body ?? null).length > MAX_BODY_BYTES,
      replaceWithError(413, "file_too_large"),
      setField("error.detail", { max_bytes: MAX_BODY_BYTES }),
    ),
  ),
  defineVariant(
    "own-mcp-servers-need-https",
    stubResponse(
      HARNESS_WRITE_ROUTES,
      ({ body }) => /"url":"http:/.test(JSON.stringify(body?.mcp_servers ?? null)),
      replaceWithError(422, "acme_address_refused"),
    ),
  ),
  defineVariant(
    "harness-values-limited",
    stubResponse(
      HARNESS_WRITE_ROUTES,
      ({ body }) =>
        /[^ -~]/.test(body?.name) ||
        body?.system_prompt?.length > 4096 ||
        body?.skills?.length > 10 ||
        body?.skills?.some?.(({ files }: Json) => files?.length > 20),
      replaceWithError(422, "acme_limit_exceeded"),
    ),
  ),
  defineVariant(
    "system-prompt-trimmed",
    mutateRequest(
      HARNESS_WRITE_ROUTES,
      updateField("system_prompt", (prompt) => prompt?.trim?.().replaceAll("\r\n", "\n") ?? prompt),
    ),
  ),
  defineVariant(
    "harness-list-of-summaries",
    mutateSuccessResponse(
      HARNESS_ROUTES.list,
      updateField("harnesses.*", ({ systemPrompt, skills, maxStep, ...summary }) => summary),
    ),
  ),
  defineVariant(
    "mcp-connection-times-out-once",
    createStatefulPatch(() => {
      let hasTimedOut = false;
      return overrideMethod("mcp", "startTurn", (original, task) => {
        if (hasTimedOut || !task.mcpServers.some(({ auth }) => auth)) return original(task);
        hasTimedOut = true;
        task.mcpServers = task.mcpServers.slice(1);
        return original(task);
      });
    }),
  ),
];
