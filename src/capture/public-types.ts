// The library exports these types, so this file imports only files that tsconfig.types.json lists.
import type { Version } from "../protocol/versions.ts";
import type { Advisory, ClientFinding, Report } from "../report/model.ts";

/** The path of a file, `-` for standard input, or a capture that is already in memory. */
export type CaptureSource = string | { name: string; text: string };

export interface AuditOptions {
  /** By default the version that the traffic states. */
  protocolVersion?: Version;
  label?: string;
}

/** A finding at its first occurrence. */
export type AuditEvent =
  { type: "finding" | "advisory"; finding: Advisory } | { type: "client_finding"; finding: ClientFinding };

export interface ProxyOptions extends AuditOptions {
  /** The server's root, with any path prefix. */
  url: string;
  /** By default a free port. */
  port?: number;
  /** The path of a PEM file with further certificates to trust. */
  ca?: string;
  /** Origins that may send requests, besides the proxy's own. */
  allowOrigin?: string | string[];
  /** Host names that are accepted besides loopback. */
  allowHost?: string | string[];
  /** Called with each finding when it first occurs. */
  onEvent?(event: AuditEvent): void;
}

export interface RunningProxy {
  /** The base URL for clients. */
  url: string;
  /** Drops open connections, and resolves with the report on all traffic. */
  close(): Promise<Report>;
}
