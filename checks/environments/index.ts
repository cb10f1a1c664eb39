import archiveFormChecks from "./archive-forms.ts";
import attachmentChecks from "./attachment.ts";
import boundaryFileChecks from "./boundary-files.ts";
import buildChecks from "./builds.ts";
import discoveryChecks from "./discovery.ts";
import fileChecks from "./files.ts";
import importChecks from "./imports.ts";
import listingChecks from "./listing.ts";
import localInstallChecks from "./local-installs.ts";
import objectChecks from "./object.ts";
import packageChecks from "./packages.ts";
import projectChecks from "./project.ts";
import raceChecks from "./races.ts";
import sessionChecks from "./sessions.ts";
import toolchainChecks from "./toolchain.ts";
import versionHistoryChecks from "./version-history.ts";
import versionChecks from "./versions.ts";

export default [
  objectChecks,
  fileChecks,
  importChecks,
  toolchainChecks,
  buildChecks,
  versionChecks,
  packageChecks,
  attachmentChecks,
  sessionChecks,
  discoveryChecks,
  boundaryFileChecks,
  archiveFormChecks,
  raceChecks,
  versionHistoryChecks,
  localInstallChecks,
  projectChecks,
  listingChecks,
].flat();
