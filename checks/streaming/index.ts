import bufferingChecks from "./buffering.ts";
import disconnectChecks from "./disconnect.ts";
import encodingChecks from "./encoding.ts";
import framingChecks from "./framing.ts";
import itemChecks from "./items.ts";
import lifecycleChecks from "./lifecycle.ts";
import orderChecks from "./order.ts";

export default [
  framingChecks,
  orderChecks,
  lifecycleChecks,
  itemChecks,
  encodingChecks,
  bufferingChecks,
  disconnectChecks,
].flat();
