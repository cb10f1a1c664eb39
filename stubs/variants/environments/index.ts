import builds from "./builds.ts";
import files from "./files.ts";
import object from "./object.ts";
import packages from "./packages.ts";
import shell from "./shell.ts";

export default [shell, object, files, builds, packages].flat();
