import attaching from "./attaching.ts";
import builds from "./builds.ts";
import discovery from "./discovery.ts";
import files from "./files.ts";
import imports from "./imports.ts";
import object from "./object.ts";
import packages from "./packages.ts";
import sessions from "./sessions.ts";
import toolchain from "./toolchain.ts";
import versions from "./versions.ts";

export default [object, files, imports, toolchain, builds, versions, packages, attaching, sessions, discovery].flat();
