import { InfrastructureError } from "../../common/infrastructure-error.ts";
import { TIMEOUTS_MS } from "../../common/limits.ts";
import type { Exchange } from "../../traffic/exchange.ts";

const AG_UI_EVENT = /^(RUN_STARTED|TEXT_MESSAGE_CONTENT)$/;
const SIMILAR_PAUSE_RATIO = 0.9;

/** Returns the infrastructure error behind a stream's failures, which the checks show only as symptoms. */
export function diagnoseStream({ stream, events, endedAt }: Exchange): InfrastructureError | undefined {
  if (stream?.closeReason === "not_awaited") {
    const fixHint = `Raise --task-timeout to at least ${TIMEOUTS_MS.streamClose / 1000} s, the time allowed for it to close`;
    return new InfrastructureError("task_timeout", `A stream stayed open after its terminal event. ${fixHint}`);
  }
  if (!stream || events.some((event) => event.isTerminal)) return undefined;
  if (events.some((event) => AG_UI_EVENT.test(event.type))) {
    return new InfrastructureError(
      "other_protocol",
      "The stream contains AG-UI events (RUN_STARTED, TEXT_MESSAGE_CONTENT), which is another protocol. Send UHP's response.* events",
    );
  }
  const silentMs = endedAt - stream.lastChunkAt;
  const wasEnded = stream.closeReason === "reset" || stream.closeReason === "closed";
  // An idle timeout would also have closed the stream in an earlier pause of about that length.
  const hadSimilarPause = events.some(
    ({ arrivedAt }, index) => arrivedAt - (events[index - 1]?.arrivedAt ?? arrivedAt) >= SIMILAR_PAUSE_RATIO * silentMs,
  );
  if (wasEnded && silentMs >= TIMEOUTS_MS.minProxyIdle && !hadSimilarPause) {
    return new InfrastructureError(
      "middlebox",
      `A stream was closed after ${Math.round(silentMs / 1000)} s without data, which suggests a proxy's idle timeout. Raise the proxy's idle timeout, or have the server send keep-alive comments`,
    );
  }
  if (stream.closeReason !== "reset") return undefined;
  return new InfrastructureError(
    "network",
    "The connection was reset mid-stream. Check the logs of the server and its proxy",
  );
}
