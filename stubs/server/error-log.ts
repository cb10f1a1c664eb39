import { generateId } from "../../fixture/ids.ts";

const MAX_ENTRY_COUNT = 100;

/** The server's log: the latest unexpected errors, which no client is shown. */
export class ErrorLogService {
  readonly log: { correlationId: string; cause: unknown }[] = [];

  /** Returns the correlation id that the client receives instead of `cause`. */
  recordError(cause: unknown): string {
    const correlationId = generateId("fault_");
    if (this.log.push({ correlationId, cause }) > MAX_ENTRY_COUNT) this.log.shift();
    return correlationId;
  }
}
