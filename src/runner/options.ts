import { randomInt } from "node:crypto";
import { stripUrlCredentials } from "../common/address.ts";
import { UserError } from "../common/user-error.ts";
import { type ClientCertificate, readCertificates, readClientCertificate } from "../http/certificates.ts";
import { CONFORMANCE_CLASSES, type ConformanceClass } from "../protocol/capabilities.ts";
import { PROTOCOL_VERSIONS, type Version } from "../protocol/versions.ts";
import type { Profile, Traffic } from "../report/model.ts";
import type { RunEvent } from "./events.ts";

export interface RunOptions {
  /** The server's root, with any path prefix. */
  url: string;
  apiKey?: string;
  /** A key of another principal. */
  secondApiKey?: string;
  /** By default the class that the server claims; under the official profile, core. */
  class?: ConformanceClass;
  profile?: Profile;
  /** Adds the checks that need many tasks or requests: the task matrix, model faults and exploration. */
  thorough?: boolean;
  /** Repeats the generated values of the run that reported it. Random by default. */
  seed?: number;
  harnessId?: string;
  model?: string;
  /** Seconds; 300 by default. */
  taskTimeout?: number;
  pluginMcpUrl?: string;
  /** Lets one build install a few small packages from the public registries. */
  installPackages?: boolean;
  label?: string;
  /** By default the newest that both sides know. */
  protocolVersion?: Version;
  /** Check ids, series, chapters or requirement ids. */
  only?: string | readonly string[];
  skip?: string | readonly string[];
  /** By check id, the `traffic` of earlier findings. It is sent again, and the check cannot pass without it. */
  repeatTraffic?: Record<string, Traffic[]>;
  /** Agent tasks at a time; 8 by default. */
  concurrency?: number;
  /** 0 starts none. */
  maxTasks?: number;
  headers?: Record<string, string>;
  /** The path of a PEM file with further certificates to trust. */
  ca?: string;
  /** The path of a PEM file with a client certificate. It is presented only to the target's origin. */
  cert?: string;
  /** The path of its private key; by default `cert`. */
  key?: string;
  /** Leaves the run's objects on the server, and lists them in the report's `kept`. */
  keep?: boolean;
  /** Seconds to wait for the server to start. */
  wait?: number;
  /** Aborting cancels the run's tasks, cleans up, and gives a report marked as interrupted. */
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
}

const OPTION_NAMES = Object.keys({
  url: true,
  apiKey: true,
  secondApiKey: true,
  class: true,
  profile: true,
  thorough: true,
  seed: true,
  harnessId: true,
  model: true,
  taskTimeout: true,
  pluginMcpUrl: true,
  installPackages: true,
  label: true,
  protocolVersion: true,
  only: true,
  skip: true,
  repeatTraffic: true,
  concurrency: true,
  maxTasks: true,
  headers: true,
  ca: true,
  cert: true,
  key: true,
  keep: true,
  wait: true,
  signal: true,
  onEvent: true,
} satisfies Record<keyof RunOptions, true>);

/** Selects the `RunOptions` fields of an object that may have others. */
export function pickRunOptions(allOptions: RunOptions): RunOptions {
  return {
    ...Object.fromEntries(Object.entries(allOptions).filter(([name]) => OPTION_NAMES.includes(name))),
    url: allOptions.url,
  };
}

/** An ignored `dryRun` or `maxTask` would start a full, billed run. `close` is allowed for a spread `RunningServer`. */
export function requireKnownOptions(options: RunOptions): void {
  const unknownName = Object.keys(options).find((name) => name !== "close" && !OPTION_NAMES.includes(name));
  if (unknownName === undefined) return;
  const costHint = "To start no task, pass maxTasks: 0. For a dry run, call planSuite";
  throw new UserError(`Unknown option "${unknownName}". The options are ${OPTION_NAMES.join(", ")}. ${costHint}.`);
}

/** Validated and normalized options, with defaults applied. */
export interface Settings extends RunOptions {
  baseUrl: string;
  profile: Profile;
  thorough: boolean;
  seed: number;
  taskTimeoutMs: number;
  waitMs: number;
  concurrency: number;
  maxTasks: number;
  only?: string[];
  skip: string[];
  headers: Record<string, string>;
  /** The PEM content, instead of the file path. */
  ca?: string;
  clientCertificate?: ClientCertificate;
}

const MAX_SEED = 2 ** 32 - 1;

export async function resolveSettings(options: RunOptions): Promise<Settings> {
  const baseUrl = parseBaseUrl(options.url);
  return {
    ...options,
    baseUrl,
    apiKey: parseApiKey(options.apiKey, "--api-key"),
    secondApiKey: parseApiKey(options.secondApiKey, "--second-api-key"),
    pluginMcpUrl: parseFixtureUrl(options.pluginMcpUrl),
    class: parseChoice(options.class, CONFORMANCE_CLASSES, "--class"),
    profile: parseChoice(options.profile, ["all", "official"] as const, "--profile") ?? "all",
    thorough: options.thorough === true,
    seed: validateNumber(
      options.seed ?? randomInt(MAX_SEED),
      "--seed",
      `an integer from 0 to ${MAX_SEED}`,
      (n) => Number.isInteger(n) && n >= 0 && n <= MAX_SEED,
    ),
    protocolVersion: parseChoice(options.protocolVersion, PROTOCOL_VERSIONS, "--protocol-version"),
    taskTimeoutMs:
      1000 * validateNumber(options.taskTimeout ?? 300, "--task-timeout", "a number of seconds above 0", (n) => n > 0),
    waitMs: 1000 * validateNumber(options.wait ?? 0, "--wait", "a number of seconds", (n) => n >= 0),
    concurrency: validateInteger(options.concurrency ?? 8, "--concurrency", 1),
    maxTasks: validateInteger(options.maxTasks ?? Number.POSITIVE_INFINITY, "--max-tasks", 0),
    only: options.only === undefined ? undefined : parseFilterTerms(options.only),
    skip: parseFilterTerms(options.skip ?? []),
    headers: parseHeaders(options.headers ?? {}),
    ca: options.ca === undefined ? undefined : await readCertificates(options.ca),
    clientCertificate: await readClientCertificate(new URL(baseUrl).origin, options.cert, options.key),
  };
}

/** Credentials in the URL are dropped: the Authorization header carries the API key. */
export function parseBaseUrl(rawValue: string): string {
  const text = stripUrlCredentials(String(rawValue ?? ""));
  const scheme = /^(localhost\b(?![.-])|127\.|\[::1\])/i.test(text) ? "http" : "https";
  const url = URL.parse(/^[a-z][\w+.-]*:\/\//i.test(text) ? text : `${scheme}://${text}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UserError("--url is not an HTTP(S) URL. Pass the server's base URL, such as http://localhost:8080.");
  }
  return url.origin + url.pathname.replace(/(\/+v1(\/uhp)?)?\/*$/, "");
}

function parseFixtureUrl(rawValue: string | undefined): string | undefined {
  const text = rawValue?.trim();
  if (!text) return undefined;
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.href.includes("#")) {
    throw new UserError(
      "--plugin-mcp-url must be an HTTP(S) URL without credentials or a fragment. " +
        "Pass the URL that `uhp-conformance fixture` prints, with a host that the server under test can reach.",
    );
  }
  return url.href;
}

function parseApiKey(rawValue: string | undefined, flag: string): string | undefined {
  const key = rawValue?.trim().replace(/^Bearer\s+/i, "");
  if (key && !/^[\x21-\x7e]+$/.test(key)) {
    throw new UserError(`${flag} contains a space, a line break or a non-ASCII character. Paste the key again.`);
  }
  return key || undefined;
}

export function parseChoice<T extends string>(
  rawValue: string | undefined,
  choices: readonly T[],
  flag: string,
): T | undefined {
  if (rawValue === undefined) return undefined;
  const matchedChoice = choices.find((candidate) => candidate === String(rawValue).trim().toLowerCase());
  if (!matchedChoice) throw new UserError(`${flag} must be one of ${choices.join(", ")}, not "${rawValue}".`);
  return matchedChoice;
}

function validateNumber(value: number, flag: string, expected: string, predicate: (value: number) => boolean): number {
  if (typeof value !== "number" || !predicate(value)) throw new UserError(`${flag} must be ${expected}, not ${value}.`);
  return value;
}

function validateInteger(value: number, flag: string, min: number): number {
  return validateNumber(value, flag, `an integer of at least ${min}`, (n) => n >= min && Math.floor(n) === n);
}

export function parseFilterTerms(rawValue: string | readonly string[]): string[] {
  return [rawValue]
    .flat()
    .flatMap((text) => text.split(/[,\s]+/))
    .filter(Boolean);
}

function parseHeaders(rawValue: Record<string, string>): Record<string, string> {
  // The first use of `Headers` loads Node's fetch implementation for about 25 ms.
  if (Object.keys(rawValue).length === 0) return {};
  const headers = new Headers();
  for (const [name, value] of Object.entries(rawValue)) {
    try {
      headers.set(name.trim(), value);
    } catch {
      throw new UserError('A --header has an invalid HTTP header name or value. Write it as "Name: value".');
    }
  }
  return Object.fromEntries(headers);
}
