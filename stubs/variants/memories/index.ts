import consistency from "./consistency.ts";
import entities from "./entities.ts";
import limits from "./limits.ts";
import providers from "./providers.ts";
import records from "./records.ts";
import tree from "./tree.ts";

export default [consistency, tree, providers, records, entities, limits].flat();
