import appliedConfigurationChecks from "./applied-configuration.ts";
import boundaryChecks from "./boundaries.ts";
import createChecks from "./create.ts";
import deletionChecks from "./delete.ts";
import discoveryChecks from "./discovery.ts";
import etagChecks from "./etags.ts";
import idempotencyChecks from "./idempotency.ts";
import mcpServerChecks from "./mcp-servers.ts";
import reconfigurationChecks from "./reconfiguration.ts";
import skillChecks from "./skills.ts";
import toolChecks from "./tools.ts";
import updateChecks from "./update.ts";

export default [
  discoveryChecks,

  createChecks,
  updateChecks,
  toolChecks,
  skillChecks,
  appliedConfigurationChecks,
  idempotencyChecks,
  etagChecks,
  deletionChecks,
  mcpServerChecks,
  boundaryChecks,
  reconfigurationChecks,
].flat();
