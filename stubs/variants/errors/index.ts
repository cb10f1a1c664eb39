import envelope from "./envelope.ts";
import throttling from "./throttling.ts";

export default [throttling, envelope].flat();
