import * as environments from "./environments.ts";
import * as errors from "./errors.ts";
import * as files from "./files.ts";
import * as harnesses from "./harnesses.ts";
import * as lifecycle from "./lifecycle.ts";
import * as memories from "./memories.ts";
import * as memoryRecords from "./memory-records.ts";
import * as plugins from "./plugins.ts";
import * as sessions from "./sessions.ts";
import * as skills from "./skills.ts";
import * as streaming from "./streaming.ts";
import * as tasks from "./tasks.ts";

/** Every response schema, by name. Each export of a chapter's file is one. */
export const SCHEMAS = {
  ...environments,
  ...errors,
  ...files,
  ...harnesses,
  ...lifecycle,
  ...memories,
  ...memoryRecords,
  ...plugins,
  ...sessions,
  ...skills,
  ...streaming,
  ...tasks,
};
