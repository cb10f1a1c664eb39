import type { InfrastructureError } from "../common/infrastructure-error.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { ApiRequest } from "./request.ts";

/** The requests with which a detector finds the party that caused an HTTP response. */
export interface ControlRequests {
  /** Sends a request that is neither recorded nor attributed. */
  sendControl(request: ApiRequest): Promise<Exchange>;
  /** Sends the original request again. Returns undefined if that is unsafe after `previous`. */
  resendRequest(previous: Exchange): Promise<Exchange | undefined>;
}

/** An HTTP response that a proxy or the user's key caused, so that no check may fail the server for it. */
export interface Attribution {
  kind: InfrastructureError["kind"];
  message: string;
  /** The server's own response to the repeated request, with which the probe continues. */
  replacement?: Exchange;
}
