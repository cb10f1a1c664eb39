import events from "./events.ts";
import framing from "./framing.ts";
import timing from "./timing.ts";

export default [framing, events, timing].flat();
