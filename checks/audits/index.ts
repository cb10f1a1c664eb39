import continuationAudits from "./continuations.ts";
import deletionAudits from "./deletions.ts";
import environmentAudits from "./environments.ts";
import errorMessageAudits from "./error-messages.ts";
import errorAudits from "./errors.ts";
import harnessAudits from "./harnesses.ts";
import inputRequestAudits from "./input-requests.ts";
import interruptionAudits from "./interruptions.ts";
import listingAudits from "./listings.ts";
import outputItemAudits from "./output-items.ts";
import pluginAudits from "./plugins.ts";
import rejectionAudits from "./rejections.ts";
import responseObjectAudits from "./response-objects.ts";
import schemaAudits from "./schemas.ts";
import sessionAudits from "./sessions.ts";
import streamContentAudits from "./stream-content.ts";
import streamFramingAudits from "./stream-framing.ts";
import streamItemAudits from "./stream-items.ts";
import streamLifecycleAudits from "./stream-lifecycle.ts";
import streamOrderAudits from "./stream-order.ts";
import taskPostconditionAudits from "./task-postconditions.ts";
import taskResultAudits from "./task-results.ts";

import taskStatusAudits from "./task-statuses.ts";
import transportAudits from "./transport.ts";
import versionAudits from "./versions.ts";

export default [
  environmentAudits,
  errorAudits,
  errorMessageAudits,
  harnessAudits,
  schemaAudits,
  transportAudits,
  versionAudits,
  pluginAudits,
  sessionAudits,
  streamContentAudits,
  streamFramingAudits,
  streamItemAudits,
  streamLifecycleAudits,
  streamOrderAudits,
  outputItemAudits,
  inputRequestAudits,
  responseObjectAudits,
  interruptionAudits,
  taskStatusAudits,
  taskResultAudits,
  continuationAudits,
  rejectionAudits,
  listingAudits,
  deletionAudits,
  taskPostconditionAudits,
].flat();
