import discovery from "./discovery.ts";
import requestForms from "./request-forms.ts";
import schema from "./schema.ts";
import transport from "./transport.ts";
import versions from "./versions.ts";

export default [discovery, transport, requestForms, versions, schema].flat();
