import { setFlagsFromString } from "node:v8";
import { UserError } from "../common/user-error.ts";
import { type AuditEvent, type ProxyOptions, startProxy } from "../index.ts";
import { formatClientFinding, formatFindingLine } from "../report/messages.ts";
import { escapeControlCharacters } from "../report/text.ts";
import { TERMINATION_SIGNALS } from "./interrupt.ts";
import { type PublishFlags, preparePublisher } from "./publish.ts";

export async function runProxyCommand({ url, ...flags }: Partial<ProxyOptions> & PublishFlags): Promise<number> {
  if (!url) throw new UserError("--url is missing. Pass the base URL of the server to forward to.");
  // The live heap is small and constant, yet V8 would let garbage grow to several times its size.
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=50");
  const { outputStream, publishReport } = await preparePublisher(flags, url);
  const onEvent = (event: AuditEvent): void =>
    void outputStream.write(`${escapeControlCharacters(formatEvent(event))}\n`);
  const proxy = await startProxy({ ...flags, url, onEvent });
  // The listeners stay, so that a repeated signal does not end the process before the reports are written.
  const stopRequested = new Promise((resolve) => {
    for (const name of TERMINATION_SIGNALS) process.on(name, resolve);
  });
  outputStream.write(`${proxy.url}\n`);
  console.error("Use this as the client's base URL. Press Ctrl-C to stop the proxy and write its reports.");
  await stopRequested;
  return publishReport(await proxy.close());
}

function formatEvent(event: AuditEvent): string {
  if (event.type === "client_finding") return `CLIENT  ${formatClientFinding(event.finding)}`;
  const { check, requirements } = event.finding;
  return `${event.type === "finding" ? "FAIL" : "WARN"}  ${check} ${requirements[0]}: ${formatFindingLine(event.finding)}`;
}
