import { Hono } from "hono";
import { ApiError, createRouteNotFoundError } from "../errors.ts";
import { memoryRoutes } from "../memories/routes.ts";
import { environmentRoutes } from "../routes/environments.ts";
import { fileRoutes } from "../routes/files.ts";
import { harnessRoutes } from "../routes/harnesses.ts";
import { pluginRoutes } from "../routes/plugins.ts";
import { publicRoutes } from "../routes/public.ts";
import { responseRoutes } from "../routes/responses.ts";
import { sessionRoutes } from "../routes/sessions.ts";
import type { Env } from "./context.ts";

/** An artifact may be HTML that an attacker wrote, so nothing served here may be sniffed, framed or run. */
const SECURITY_HEADERS = Object.entries({
  "X-Content-Type-Options": "nosniff",
  "X-Frame-Options": "DENY",
  "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
  "Strict-Transport-Security": "max-age=31536000",
});

export const app = new Hono<Env>();

app.use(async (c, next) => {
  await next();
  const { headers } = c.res;
  // `version` is unset if version negotiation rejected the request.
  headers.set("UHP-Version", c.var.version ?? c.env.services.versions.getDefaultVersion());
  if (headers.get("Content-Type") === "application/json")
    headers.set("Content-Type", "application/json; charset=utf-8");
  for (const [name, value] of SECURITY_HEADERS) headers.set(name, value);
});

app.use((c, next) => {
  c.set("version", c.env.services.versions.negotiateVersion(c.req.header("UHP-Version")));
  return next();
});

app.route("/", publicRoutes);

app.use((c, next) => {
  c.set("caller", c.env.services.auth.identifyCaller(c.req.raw, c.var.version));
  return next();
});

app.route("/v1", harnessRoutes);
app.route("/v1", responseRoutes);
app.route("/v1", sessionRoutes);
app.route("/v1", fileRoutes);
app.route("/v1", pluginRoutes);
app.route("/v1/environments", environmentRoutes);
app.route("/v1", memoryRoutes);

app.notFound(() => createRouteNotFoundError().toResponse());

app.onError((error, c) => {
  if (error instanceof ApiError) return error.toResponse();
  const detail = { correlation_id: c.env.services.faults.recordError(error) };
  return new ApiError(500, "reference_internal_error", "The server failed to process the request.", {
    detail,
  }).toResponse();
});
