import appliedSkills from "./applied-skills.ts";
import conflicts from "./conflicts.ts";
import discovery from "./discovery.ts";
import exporting from "./export.ts";
import files from "./files.ts";
import installing from "./installing.ts";
import manifest from "./manifest.ts";
import object from "./object.ts";
import processes from "./processes.ts";
import remoteServers from "./remote-servers.ts";
import servers from "./servers.ts";
import skills from "./skills.ts";

export default [
  object,
  files,
  manifest,
  servers,
  skills,
  installing,
  conflicts,
  exporting,
  discovery,
  remoteServers,
  appliedSkills,
  processes,
].flat();
