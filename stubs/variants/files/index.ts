import files from "./files.ts";

export default [files].flat();
