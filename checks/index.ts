import { selectTrafficAudits, type TrafficAudit } from "../src/definition/audit.ts";
import { AUDIT_EVIDENCE } from "./audits/evidence.ts";
import audits from "./audits/index.ts";
import environmentChecks from "./environments/index.ts";
import errorChecks from "./errors/index.ts";
import fileChecks from "./files/index.ts";
import harnessChecks from "./harnesses/index.ts";
import lifecycleChecks from "./lifecycle/index.ts";
import matrixChecks from "./matrix/index.ts";
import memoryChecks from "./memories/index.ts";
import { buildModelChecks } from "./models/index.ts";
import pluginChecks from "./plugins/index.ts";
import securityChecks from "./security/index.ts";
import sessionChecks from "./sessions/index.ts";
import streamingChecks from "./streaming/index.ts";
import type { Check } from "./support/index.ts";
import taskChecks from "./tasks/index.ts";

export const CHECKS: readonly Check[] = [
  lifecycleChecks,
  errorChecks,
  securityChecks,
  harnessChecks,
  taskChecks,
  streamingChecks,
  sessionChecks,
  fileChecks,
  pluginChecks,
  environmentChecks,
  memoryChecks,
  matrixChecks,
  buildModelChecks(),
  audits,
].flat();

/** The checks that `audit` and `proxy` evaluate. */
export const TRAFFIC_AUDITS: readonly TrafficAudit[] = selectTrafficAudits(CHECKS, AUDIT_EVIDENCE);
