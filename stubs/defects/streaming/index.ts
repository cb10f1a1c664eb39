import buffering from "./buffering.ts";
import content from "./content.ts";
import disconnect from "./disconnect.ts";
import encoding from "./encoding.ts";
import framing from "./framing.ts";
import items from "./items.ts";
import lifecycle from "./lifecycle.ts";
import order from "./order.ts";

export default [encoding, framing, order, lifecycle, items, content, buffering, disconnect].flat();
