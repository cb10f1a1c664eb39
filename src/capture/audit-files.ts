import { UserError } from "../common/user-error.ts";
import type { TrafficAudit } from "../definition/audit.ts";
import { PROTOCOL_VERSIONS } from "../protocol/versions.ts";
import type { Report } from "../report/model.ts";
import { parseChoice } from "../runner/options.ts";
import { TrafficAuditor } from "./auditor.ts";
import { buildCaptureReport } from "./capture-report.ts";
import { getBaseUrl } from "./captured-exchange.ts";
import type { AuditOptions, CaptureSource } from "./public-types.ts";
import { parseCapture, readCaptureText, STDIN_PATH } from "./read-capture.ts";
import { findUhpBaseUrls } from "./uhp-filter.ts";

export async function auditSources(
  audits: readonly TrafficAudit[],
  sources: readonly CaptureSource[],
  options: AuditOptions = {},
): Promise<Report> {
  if (sources.length === 0) throw new UserError("No capture was given. Pass a HAR file or a raw SSE capture.");
  const auditor = new TrafficAuditor(
    audits,
    parseChoice(options.protocolVersion, PROTOCOL_VERSIONS, "--protocol-version"),
  );
  const names: string[] = [];
  for (const source of new Set(sources)) {
    const name = typeof source === "string" ? (source === STDIN_PATH ? "standard input" : source) : source.name;
    const text = typeof source === "string" ? await readCaptureText(source) : source.text;
    names.push(name);
    try {
      auditText(auditor, text);
    } catch (error) {
      throw error instanceof UserError ? new UserError(`Cannot audit ${name}: ${error.message}.`) : error;
    }
  }
  return buildCaptureReport(auditor, { name: names.join(", "), label: options.label });
}

function auditText(auditor: TrafficAuditor, text: string): void {
  const { audited, ignored } = auditor.counts;
  const exchanges = parseCapture(text, audited + ignored);
  const baseUrls = findUhpBaseUrls(exchanges);
  auditor.startCapture();
  auditor.auditBatch(exchanges, (exchange) => baseUrls.has(getBaseUrl(exchange)));
  if (auditor.counts.audited > audited) return;
  const [unknownVersion] = auditor.unknownVersions;
  throw new UserError(
    unknownVersion
      ? `it has UHP ${unknownVersion}, which this suite does not know. Update uhp-conformance, or pass --protocol-version`
      : `it has no UHP traffic: none of its ${exchanges.length} entries is an HTTP response from a UHP server`,
  );
}
