import { type AuditOptions, auditTraffic } from "../index.ts";
import { type PublishFlags, preparePublisher } from "./publish.ts";

export async function runAuditCommand(files: string[], flags: AuditOptions & PublishFlags): Promise<number> {
  const { publishReport } = await preparePublisher(flags, null, files);
  return publishReport(await auditTraffic(files, flags));
}
