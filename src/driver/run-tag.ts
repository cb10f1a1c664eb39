import { hash, randomBytes, randomInt } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import type { ObservedValue } from "../traffic/observed-value.ts";

export { createUnknownId } from "../common/unknown-id.ts";

/** Lower-case letters and digits, which no server has reason to rewrite and no agent can guess. */
export function createNonce(): string {
  return `n${randomBytes(6).toString("hex")}`;
}

const SERIAL_COUNT = 0x10000;
let lastSerial = randomInt(SERIAL_COUNT);

/** Four hex digits from a counter: random ones would often collide among a run's hundreds of names. */
function getNextSerial(): string {
  lastSerial = (lastSerial + 1) % SERIAL_COUNT;
  return lastSerial.toString(16).padStart(4, "0");
}

/** A name starts with the run tag, optionally after a nonce. A prompt starts with the run tag in parentheses. */
const RUN_TAG_PATTERN = /^(?:[(-]|n[0-9a-f]{12}-)?(uhpc-([0-9a-z]{6,7})-([0-9a-f]{4})([0-9a-z]{1,7})-[0-9a-f]{4})\b/;
/** A name ends with a serial. A probe may append punctuation, and released versions appended text to an environment's. */
const NAME_SUFFIX_PATTERN = /-n[0-9a-f]{4}(?:!| ünï \/ studio)?$/iu;
const PID_NAMESPACE_PATH = "/proc/self/ns/pid";
const HOST_HASH = computeHostHash();

/** The run that a run tag identifies. */
export interface ParsedRunTag {
  runTag: string;
  startedAt: number;
  /** The process id, if the run was on this host. */
  pid: number | undefined;
}

/** The run tag identifies a run's objects, and encodes its start time, host and process id. */
export function createRunTag(now: number): string {
  const seconds = Math.floor(now / 1000).toString(36);
  return `uhpc-${seconds}-${HOST_HASH}${process.pid.toString(36)}-${getNextSerial()}`;
}

/** Parses the run tag at the start of a name or prompt. A tag elsewhere in `text` is ignored. */
export function parseRunTag(text: ObservedValue): ParsedRunTag | undefined {
  return parseRunTagText(text.string ?? "");
}

export function parseRunTagText(text: string): ParsedRunTag | undefined {
  const [, runTag, seconds = "", hostHash, pid = ""] = RUN_TAG_PATTERN.exec(text.trim().toLowerCase()) ?? [];
  if (!runTag) return undefined;
  const startedAt = Number.parseInt(seconds, 36) * 1000;
  return { runTag, startedAt, pid: hostHash === HOST_HASH ? Number.parseInt(pid, 36) : undefined };
}

export function generateName(runTag: string, label: string): string {
  return `${runTag}-${label}-n${getNextSerial()}`;
}

/** Whether this is a whole name from `generateName`. The name of a user's copy only starts with one. */
export function isGeneratedName(name: string): boolean {
  return RUN_TAG_PATTERN.test(name) && NAME_SUFFIX_PATTERN.test(name);
}

/** Whether a suite run created `object`, and so may delete it at any time. */
export function hasRunTag(object: ObservedValue): boolean {
  return parseRunTag(object.getField("name")) !== undefined;
}

/** Containers may share a host name and still not see each other's processes. */
function computeHostHash(): string {
  const namespace = existsSync(PID_NAMESPACE_PATH) ? readlinkSync(PID_NAMESPACE_PATH) : "";
  return hash("sha256", hostname() + namespace).slice(0, 4);
}
