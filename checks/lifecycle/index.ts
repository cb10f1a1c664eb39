import discoveryChecks from "./discovery.ts";
import requestFormChecks from "./request-forms.ts";
import schemaChecks from "./schema.ts";
import transportChecks from "./transport.ts";
import versionChecks from "./versions.ts";

export default [discoveryChecks, transportChecks, requestFormChecks, versionChecks, schemaChecks].flat();
