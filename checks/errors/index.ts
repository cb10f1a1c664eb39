import authenticationChecks from "./authentication.ts";
import envelopeChecks from "./envelope.ts";
import messageLeakChecks from "./message-leaks.ts";
import nestedTypeChecks from "./nested-types.ts";
import requestChecks from "./requests.ts";
import unusualRequestChecks from "./unusual-requests.ts";

export default [
  authenticationChecks,
  envelopeChecks,
  messageLeakChecks,
  requestChecks,
  unusualRequestChecks,
  nestedTypeChecks,
].flat();
