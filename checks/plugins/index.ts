import boundaryPackageChecks from "./boundary-packages.ts";
import conflictChecks from "./conflicts.ts";
import discoveryChecks from "./discovery.ts";
import effectiveSkillChecks from "./effective-skills.ts";
import exportChecks from "./export.ts";
import fileChecks from "./files.ts";
import installationChecks from "./installation.ts";
import manifestChecks from "./manifest.ts";
import objectChecks from "./object.ts";
import processChecks from "./processes.ts";
import remoteServerChecks from "./remote-servers.ts";
import serverChecks from "./servers.ts";
import skillChecks from "./skills.ts";

export default [
  objectChecks,
  fileChecks,
  manifestChecks,
  serverChecks,
  skillChecks,
  installationChecks,
  conflictChecks,
  exportChecks,
  discoveryChecks,
  remoteServerChecks,
  effectiveSkillChecks,
  processChecks,
  boundaryPackageChecks,
].flat();
