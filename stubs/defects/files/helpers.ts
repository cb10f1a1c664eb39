import { overrideMethod, type ServerPatch } from "../../patches/index.ts";
import type { InputFile } from "../../server/tasks/types.ts";

/** Changes the input files that were sent in `field`. */
export function corruptInputFile(
  field: "file_data" | "file_id",
  corrupt: (file: InputFile) => Partial<InputFile>,
): ServerPatch {
  return overrideMethod("inputs", "readFile", (original, caller, part, param) => {
    const file = original(caller, part, param);
    return part[field] ? { ...file, ...corrupt(file) } : file;
  });
}
