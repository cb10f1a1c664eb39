import { Hono } from "hono";
import { type Env, requireCapability } from "../http/context.ts";
import { getPathHarness } from "./harnesses.ts";

export const pluginRoutes = new Hono<Env>()
  .get("/harnesses/:id/plugins/:name/files", requireCapability("plugins"), (c) =>
    c.json({ files: c.env.services.plugins.getPluginFiles(getPathHarness(c), c.req.param("name")) }),
  )
  .get("/harnesses/:id/plugin", requireCapability("plugins"), (c) =>
    c.json(c.env.services.pluginExports.exportHarness(getPathHarness(c))),
  );
