/** The parts of HAR 1.2 that this suite writes. A name that starts with `_` is an extension. */
import type { Evidence, StreamCloseReason } from "../traffic/evidence.ts";

export interface HarField {
  name: string;
  value: string;
}

export interface HarEntry {
  startedDateTime: string;
  time: number;
  request: {
    method: string;
    url: string;
    httpVersion: string;
    cookies: never[];
    headers: HarField[];
    queryString: HarField[];
    postData?: { mimeType: string; text: string };
    headersSize: number;
    bodySize: number;
  };
  response: {
    status: number;
    statusText: string;
    httpVersion: string;
    cookies: never[];
    headers: HarField[];
    content: { size: number; mimeType: string; text?: string; encoding?: "base64" };
    redirectURL: string;
    headersSize: number;
    bodySize: number;
  };
  cache: Record<string, never>;
  timings: { blocked: number; send: number; wait: number; receive: number };
  /** The events of a stream, as Chromium's network panel reads them. `time` is in Unix seconds. */
  _eventSourceMessages?: { time: number; eventName: string; eventId: string; data: string }[];
  /** What an audit needs, and HAR has no field for. */
  _uhp: {
    probe?: string;
    /** False if the HTTP response was incomplete, came from a proxy, or was to a control request. */
    isEvidence: boolean;
    isLink: boolean;
    /** Set on the last read of a poll that expired. */
    waitedMs?: number;
    missingEvidence: Evidence[];
    stream?: { closeReason: StreamCloseReason; longestSilenceMs: number };
  };
}

export interface Har {
  log: { version: "1.2"; creator: { name: string; version: string }; entries: HarEntry[] };
}
