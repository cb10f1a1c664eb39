import { excludeStreamedReplays } from "../../../src/traffic/response-snapshots.ts";
import {
  type Check,
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  type ObservedValue,
  type StreamEvent,
  throwNotApplicable,
} from "../index.ts";
import { contextSetupTaskProbe } from "../sessions/conversation-context-probes.ts";
import { cancelledStreamProbe } from "../sessions/running-probes.ts";
import { findTerminalEvent } from "./output.ts";
import { streamedTaskProbe } from "./probes.ts";

/** Assertions on one stream, keyed by requirement id. */
export type StreamAssertions = Record<string, (stream: Exchange) => unknown>;

interface StreamCheck {
  id: string;
  title: string;
  verifies: StreamAssertions;
}

interface StreamAudit extends StreamCheck {
  /** The type prefix of the optional events that the audit covers. A server may send none. */
  eventTypePrefix?: string;
}

const streamTrafficProbe = defineTrafficProbe(streamedTaskProbe, contextSetupTaskProbe, cancelledStreamProbe);

/** Defines a check on the short streamed task only. */
export function defineFirstStreamCheck({ verifies, ...idAndTitle }: StreamCheck): Check {
  return defineCheck({
    ...idAndTitle,
    uses: { task: streamedTaskProbe },
    verifies: buildStreamClauses(verifies, ({ task }: { task: { createExchange: Exchange } }) => [task.createExchange]),
  });
}

/** Defines an audit of every stream of the run. */
export function defineStreamAudit({ id, title, eventTypePrefix, verifies }: StreamAudit): Check {
  const collectStreams = ({ exchanges }: { exchanges: readonly Exchange[] }): Exchange[] => {
    const streams = excludeStreamedReplays(exchanges).filter((exchange) => exchange.events.length > 0);
    const lacksEventType = ({ events }: Exchange): boolean =>
      !events.some(({ type }) => type.startsWith(eventTypePrefix ?? ""));
    if (streams.length > 0 && streams.every(lacksEventType))
      throwNotApplicable(`no stream contained a ${eventTypePrefix} event, which is optional`);
    return streams;
  };
  return defineCheck({
    id,
    title,
    uses: { exchanges: streamTrafficProbe },
    verifies: buildStreamClauses(verifies, collectStreams),
  });
}

function buildStreamClauses<Data>(
  assertions: StreamAssertions,
  collectStreams: (data: Data) => Exchange[],
): Record<string, (data: Data) => void> {
  const clauses = Object.entries(assertions).map(([ids, assertStream]) => [
    ids,
    (data: Data) => collectStreams(data).forEach(assertStream),
  ]);
  return Object.fromEntries(clauses);
}

export function filterEventsByType({ events }: { events: StreamEvent[] }, ...types: string[]): StreamEvent[] {
  return events.filter((event) => types.includes(event.type));
}

/** Whether the server finished the stream. After a client disconnect or a reset, the last events may be missing. */
export function isStreamComplete({ stream }: Exchange): boolean {
  return ["closed", "left_open", "not_awaited"].includes(stream?.closeReason ?? "");
}

/** The response in the stream's terminal event. */
export function findFinalResponse(stream: Exchange): ObservedValue | undefined {
  return findTerminalEvent(stream)?.getField("response");
}

/** The response id in the result of a task request, which may be a stream or one JSON object. */
export function getReturnedId(exchange: Exchange): ObservedValue {
  return (exchange.responseEvents[0]?.getField("response") ?? exchange).getField("id");
}
