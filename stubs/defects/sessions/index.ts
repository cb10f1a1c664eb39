import branching from "./branching.ts";
import cancel from "./cancel.ts";
import concurrency from "./concurrency.ts";
import continuation from "./continuation.ts";
import deletion from "./deletion.ts";
import inspection from "./inspection.ts";
import listing from "./listing.ts";
import sharing from "./sharing.ts";
import toolCancel from "./tool-cancel.ts";

export default [
  continuation,
  concurrency,
  cancel,
  listing,
  inspection,
  sharing,
  deletion,
  branching,
  toolCancel,
].flat();
