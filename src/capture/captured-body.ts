import { InfrastructureError } from "../common/infrastructure-error.ts";
import { TIMEOUTS_MS } from "../common/limits.ts";
import { MemoryBudget } from "../http/memory-budget.ts";
import { type BodyParser, createDocumentParser, StreamParser } from "../traffic/body-parser.ts";
import type { EventStream, Exchange } from "../traffic/exchange.ts";
import { CREATE_RESPONSE_ROUTE } from "../traffic/response-snapshots.ts";

/** Parses a captured body. One that exceeds a limit, or cannot be attributed to one task, counts as missing. */
export class CapturedBody {
  private readonly exchange: Exchange;
  private parser: BodyParser | undefined;

  constructor(exchange: Exchange, isStream: boolean) {
    this.exchange = exchange;
    // A harness's event feed interleaves many tasks, so the requirements on a task's stream do not apply to it.
    if (isStream && exchange.route !== CREATE_RESPONSE_ROUTE) this.discard();
    else
      this.parser = isStream
        ? new StreamParser(exchange, parseCapturedJson)
        : createDocumentParser(exchange, parseCapturedJson);
  }

  write(chunk: Uint8Array, arrivedAt: number): void {
    this.runParser((parser) => parser.write(chunk, arrivedAt));
  }

  /** `closeReason` is `unknown` if the capture does not show whether the server or the recorder ended the body. */
  end(closeReason: EventStream["closeReason"] | "unknown", endedAt: number): void {
    const { exchange } = this;
    const isCutOff = closeReason === "reset" || closeReason === "abandoned" || closeReason === "open";
    this.runParser((parser) => (isCutOff ? parser.abort() : parser.end()));
    this.parser = undefined;
    exchange.endedAt = endedAt;
    const { stream, events } = exchange;
    if (events.length === 0 && (isCutOff || (stream && closeReason === "unknown"))) this.discard();
    if (!stream || !exchange.stream) return;

    const terminalEvent = events.find((event) => event.isTerminal);
    if (closeReason === "unknown") {
      // The capture may end within a message, and an editor may have removed its last blank line.
      if (stream.isUnterminated && isLastMessageCut(stream)) stream.nonJsonMessages.pop();
      stream.isUnterminated = false;
      stream.closeReason = terminalEvent ? "closed" : "abandoned";
    } else {
      const isLeftOpen = isCutOff && terminalEvent && endedAt - terminalEvent.arrivedAt >= TIMEOUTS_MS.streamClose;
      stream.closeReason = isLeftOpen ? "left_open" : closeReason;
    }
    if (!terminalEvent && stream.closeReason !== "closed") exchange.missingEvidence?.add("streamEnd");
  }

  discard(): void {
    this.parser = undefined;
    Object.assign(this.exchange, { stream: undefined, value: undefined, bytes: Buffer.alloc(0) });
    this.exchange.missingEvidence?.add("body");
  }

  private runParser(action: (parser: BodyParser) => void): void {
    try {
      if (this.parser) action(this.parser);
    } catch (error) {
      if (!(error instanceof InfrastructureError)) throw error;
      this.discard();
    }
  }
}

function isLastMessageCut({ isLastMessageJson, nonJsonMessages }: EventStream): boolean {
  return !isLastMessageJson && nonJsonMessages.at(-1)?.trim() !== "[DONE]";
}

/** The limits apply to each JSON text alone. */
export function parseCapturedJson(text: string): unknown {
  return new MemoryBudget({ raw: 0, parsed: 0 }).parseWithinBudget(text);
}

/** Whether `text` has a `data:` line of an event stream, whatever its media type. */
export function isEventStreamText(text: string): boolean {
  return /^data:/m.test(text);
}
