import type { RequestListener } from "node:http";
import type { Duplex } from "node:stream";
import { type Clock, systemClock } from "../common/clock.ts";
import type { TrafficAudit } from "../definition/audit.ts";
import { readCertificates } from "../http/certificates.ts";
import { PROTOCOL_VERSIONS } from "../protocol/versions.ts";
import type { Report } from "../report/model.ts";
import { parseBaseUrl, parseChoice } from "../runner/options.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { TrafficAuditor } from "./auditor.ts";
import { buildCaptureReport } from "./capture-report.ts";
import { ExchangeRecorder } from "./exchange-recorder.ts";
import { createForwarder } from "./forward.ts";
import type { ProxyOptions, RunningProxy } from "./public-types.ts";
import { RelatedExchanges } from "./related-exchanges.ts";

/** Auditing a batch costs little more than auditing one exchange. */
const BATCH_DELAY_MS = 100;
const MAX_BATCH_SIZE = 200;

/** Listens on loopback, and rejects a request with a foreign `Origin` or `Host`. */
type StartHttpServer = (
  listener: RequestListener,
  address: Pick<ProxyOptions, "port" | "allowOrigin" | "allowHost">,
) => Promise<{ url: string; close(): Promise<void> }>;

/** A trial replaces the clock and the connection to the server, to run in simulated time. */
interface ProxyOverrides {
  clock?: Clock;
  createConnection?: () => Duplex;
}

export async function startAuditProxy(
  audits: readonly TrafficAudit[],
  startHttpServer: StartHttpServer,
  options: ProxyOptions,
  { clock = systemClock, createConnection }: ProxyOverrides = {},
): Promise<RunningProxy> {
  const baseUrl = parseBaseUrl(options.url);
  const version = parseChoice(options.protocolVersion, PROTOCOL_VERSIONS, "--protocol-version");
  const ca = options.ca === undefined ? undefined : await readCertificates(options.ca);
  const auditor = new TrafficAuditor(audits, version, options.onEvent);
  const relatedExchanges = new RelatedExchanges();
  const openRecorders = new Set<ExchangeRecorder>();
  let batch: Exchange[] = [];
  let cancelTimer: (() => void) | undefined;
  let requestCount = 0;

  function auditBatch(): void {
    const exchanges = batch;
    cancelTimer?.();
    [batch, cancelTimer] = [[], undefined];
    auditor.auditBatch(exchanges, () => true, relatedExchanges);
  }

  const forwardRequest = createForwarder(baseUrl, { ca, createConnection }, (request, url) => {
    const recorder = new ExchangeRecorder(requestCount++, request, url, clock);
    openRecorders.add(recorder);
    void recorder.recorded.then((exchange) => {
      openRecorders.delete(recorder);
      if (batch.push(exchange) === MAX_BATCH_SIZE) setImmediate(auditBatch);
      cancelTimer ??= clock.schedule(BATCH_DELAY_MS, auditBatch);
    });
    return recorder;
  });
  const { port, allowOrigin, allowHost = [] } = options;
  const server = await startHttpServer(forwardRequest, { port, allowOrigin, allowHost });

  async function stopProxy(): Promise<Report> {
    await server.close();
    await Promise.all([...openRecorders].map(({ recorded }) => recorded));
    auditBatch();
    return buildCaptureReport(auditor, { name: baseUrl, label: options.label });
  }
  let stopPromise: Promise<Report> | undefined;
  return { url: server.url, close: () => (stopPromise ??= stopProxy()) };
}
