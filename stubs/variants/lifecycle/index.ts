import discovery from "./discovery.ts";
import lag from "./lag.ts";
import latency from "./latency.ts";
import transport from "./transport.ts";
import versions from "./versions.ts";
export default [lag, latency, discovery, transport, versions].flat();
