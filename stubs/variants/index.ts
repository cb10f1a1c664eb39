import type { ServerPatchSet } from "../patches/index.ts";
import environments from "./environments/index.ts";
import errors from "./errors/index.ts";
import files from "./files/index.ts";
import harnesses from "./harnesses/index.ts";
import lifecycle from "./lifecycle/index.ts";
import memories from "./memories/index.ts";
import plugins from "./plugins/index.ts";
import security from "./security/index.ts";
import sessions from "./sessions/index.ts";
import streaming from "./streaming/index.ts";
import tasks from "./tasks/index.ts";

const VARIANTS_BY_CHAPTER = {
  lifecycle,
  errors,
  security,
  harnesses,
  tasks,
  streaming,
  sessions,
  files,
  plugins,
  environments,
  memories,
};

export const VARIANTS: ServerPatchSet[] = Object.entries(VARIANTS_BY_CHAPTER).flatMap(([chapter, variants]) =>
  variants.map((variant) => ({ ...variant, chapter })),
);
