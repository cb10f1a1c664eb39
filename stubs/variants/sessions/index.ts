import cancel from "./cancel.ts";
import continuation from "./continuation.ts";
import listing from "./listing.ts";
import sharing from "./sharing.ts";

export default [continuation, cancel, listing, sharing].flat();
