import appliedConfiguration from "./applied-configuration.ts";
import boundaries from "./boundaries.ts";
import create from "./create.ts";
import deletion from "./delete.ts";
import discovery from "./discovery.ts";
import discoveryFields from "./discovery-fields.ts";
import etags from "./etags.ts";
import idempotency from "./idempotency.ts";
import mcpServers from "./mcp-servers.ts";
import reconfiguration from "./reconfiguration.ts";
import skills from "./skills.ts";
import tools from "./tools.ts";
import update from "./update.ts";

export default [
  discovery,
  discoveryFields,
  create,
  update,
  tools,
  skills,
  appliedConfiguration,
  idempotency,
  etags,
  deletion,
  mcpServers,
  boundaries,
  reconfiguration,
].flat();
