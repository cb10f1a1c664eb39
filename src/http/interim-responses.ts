/**
 * A client must accept any 1xx response that it did not ask for (RFC 9110, section 15.2). undici skips the others,
 * but destroys the connection on a 100 and has no option for it, so its parser is given a 102 instead.
 */
import { subscribe } from "node:diagnostics_channel";
// @ts-expect-error: undici declares no types for its internal symbols.
import undiciSymbols from "undici/lib/core/symbols.js";

interface ResponseParser {
  onHeadersComplete(status: number, isUpgrade: boolean, shouldKeepAlive: boolean): number;
}

const CONTINUE_STATUS = 100;
const PROCESSING_STATUS = 102;

export function acceptContinueResponses(): void {
  subscribe("undici:client:connected", (message) => {
    // Any other copy of undici, such as Node's own, has another symbol and stays unchanged.
    const parser = (message as { socket: Record<symbol, ResponseParser> }).socket[undiciSymbols.kParser];
    if (!parser) return;
    const onHeadersComplete = parser.onHeadersComplete.bind(parser);
    parser.onHeadersComplete = (status, ...flags) =>
      onHeadersComplete(status === CONTINUE_STATUS ? PROCESSING_STATUS : status, ...flags);
  });
}
