import discovery from "./discovery.ts";
import limits from "./limits.ts";
import management from "./management.ts";

export default [discovery, limits, management].flat();
