import agents from "./agents.ts";
import packages from "./packages.ts";
import servers from "./servers.ts";

export default [servers, packages, agents].flat();
