import type { ConformanceClass } from "../protocol/capabilities.ts";

export const REPORT_VERSION = 1;

export type Outcome = "pass" | "fail" | "skip" | "error";
export type SkipKind = "not_applicable" | "inconclusive";
export type Verdict = "passed" | "unverified" | "partial" | "failed";
export type Profile = "all" | "official";
/** Worst first. */
export type Severity = "security" | "data" | "behavior" | "format";
/** Whether the baseline has an entry for a failure. */
export type BaselineMark = "known" | "new";

/** Requests to one route, identified by the probes that send them. */
export interface Traffic {
  /** `POST /v1/responses/{response_id}/cancel`, or only the method if the URL matches no endpoint. */
  route: string;
  probes: string[];
}

/** One violation of a requirement in an HTTP response. */
export interface Finding {
  requirements: string[];
  /** The requirement's statement, and the URL of its section. */
  rule: string;
  link: string;
  /** Set when the rule was added to its version after publication. */
  amendment?: boolean;
  /** The request and the location in its HTTP response: `GET /v1/models, /backends/0/name`. */
  where: string;
  expected: string;
  got: string;
  /** The message in the server's error envelope. */
  said?: string;
  /** The number of further occurrences of the same failure. */
  repeats?: number;
  /** In a thorough run, the kinds of task that have the failure, or the seed and the commands that lead to it. */
  occurs_in?: string;
  /** Identifies the failure without run-specific ids and values. Baseline entries match on it. */
  cause: string;
  /** Ids in the report's `exchanges`. */
  evidence: number[];
  /** What a run must send to retest this finding. Absent if its check always sends that itself. */
  traffic?: Traffic;
  /** A bash script that prints the failing response again, as `curl -i` does. Null if no script can. */
  reproduction?: string | null;
  baseline?: BaselineMark;
}

export interface CheckResult {
  id: string;
  title: string;
  class: ConformanceClass;
  /** `protocol/versions/<date>/<chapter>.md#<anchor>` */
  spec: string;
  outcome: Outcome;
  detail: string;
  traceback?: string;
  /** Whether the official suite has this id. */
  official: boolean;
  chapter: string;
  requirements: string[];
  skip_kind: SkipKind | null;
  /** Those of its requirements that apply to the server, and on which nothing was asserted. */
  unverified_requirements?: string[];
  /** The assertions that were not evaluated because a precondition was false. */
  skipped_assertions?: { requirements: string[]; reason: string }[];
  /** Of an inconclusive check that lacks only optional inputs: their flags. */
  missing_inputs?: string[];
  /** Set on an inconclusive check that leaves only advisory requirements unverified. */
  advisory_only?: boolean;
  /** Whether a filter, a cap or a problem may have omitted exchanges that it evaluates in a complete run. */
  partial_traffic?: boolean;
  /** The requirement whose violation made the check inconclusive. */
  blocked_by?: string;
  /** Of a check that failed or errored: `known` if the baseline has all its failures. */
  baseline?: BaselineMark;
  /** Violated MUST requirements. Advisories are in the report's `advisories`. */
  findings: Finding[];
  /** Ids in the report's `exchanges`. */
  evidence: number[];
}

/** The failures that one change to the server probably fixes. */
export interface FailureGroup {
  summary: string;
  severity: Severity;
  /** The lowest class of its checks. */
  class: ConformanceClass;
  endpoints: string[];
  checks: string[];
  /** Checks that stay inconclusive until it is fixed. */
  blocked_checks: string[];
  /** `known` if the baseline has all its failures. */
  baseline?: BaselineMark;
}

/** The result of comparing a run with a baseline. */
export interface BaselineResult {
  known: number;
  new: number;
  /** Entries whose failure was retested and did not occur. */
  stale: { id: string; cause: string; reason: string }[];
}

/** What a server lacks for a class that it does not claim. */
export interface MissingFeatures {
  claimed_class: ConformanceClass;
  capabilities: string[];
  routes: string[];
}

/** A violation of a SHOULD or of an ambiguous requirement. The check still passes. */
export interface Advisory extends Finding {
  check: string;
}

/** A request and its HTTP response, with secrets masked and long bodies truncated. Times are in milliseconds. */
export interface ExchangeRecord {
  id: number;
  /** The id of the probe that sent the request. Absent for discovery. */
  probe?: string;
  /** A masked key reads `$UHP_API_KEY` or `$UHP_SECOND_API_KEY`. */
  request: { method: string; url: string; headers: Record<string, string>; body: string | null };
  response: {
    status: number;
    headers: Record<string, string>;
    body: string;
    /** For a stream: its events, each with its time since the request was sent. */
    events?: { at_ms: number; type: string; data: string }[];
    /** Whether the body or the list of events was truncated. */
    truncated: boolean;
  };
  /** A shell command that sends the request again. */
  curl: string;
  /** Since the start of the run. */
  started_ms: number;
  duration_ms: number;
}

/** A mistake of the client in audited traffic. It never counts against the server. */
export interface ClientFinding {
  requirement: string;
  link: string;
  /** The endpoint, such as `POST /v1/responses`. */
  where: string;
  message: string;
  /** The number of further occurrences. */
  repeats: number;
  /** The index of its first occurrence among the entries of the captures. */
  entry: number;
}

/** An error of the run itself, as opposed to a requirement that the server violated. */
export interface Problem {
  kind: string;
  /** The cause, then the next step. */
  message: string;
}

/** A superset of the official suite's report, whose fields come first and keep their meaning. */
export interface Report {
  protocol: "uhp";
  /** The version that was tested. */
  protocol_version: string;
  suite_protocol_version: string;
  suite_version: string;
  generated_at: string;
  target: string;
  target_label: string;
  implementation: Record<string, unknown>;
  requested_class: ConformanceClass;
  conformant: boolean;
  conformant_with_skips: boolean;
  skipped_not_verified: string[];
  coverage: {
    complete: boolean;
    required: number;
    reported: number;
    not_run: string[];
    duplicate_or_unknown: string[];
  };
  highest_class_passed: ConformanceClass | "";
  summary: Record<Outcome | "total", number>;
  checks: CheckResult[];

  report_version: number;
  verdict: Verdict;
  /** The verdict as the other formats print it. */
  verdict_line?: string;
  profile: Profile;
  /** Whether the run was made with `--thorough`. */
  thorough: boolean;
  /** The `--seed` that repeats the run's generated values. Null if the report records none. */
  seed: number | null;
  /** Every check of the class that did not run. `coverage.not_run` has only the official ones. */
  not_run?: string[];
  /** The protocol version that the run requested and evaluated. */
  tested_version: string;
  /** Versions that the server offers and this suite does not know. */
  unknown_versions: string[];
  /** Why the run did not cover its whole class: a filter, a cap, an interruption or a problem. */
  partial_reasons: string[];
  interrupted: boolean;
  problems: Problem[];
  /** Resources that the run created and could not delete. */
  left_behind: string[];
  advisories: Advisory[];
  agent_tasks: number;
  /** Summed over the tasks that reported usage; null when none did. */
  tokens: { input: number; output: number } | null;
  requests: number;
  duration_ms: number;
  /** The exchanges that findings and inconclusive checks refer to. */
  exchanges: ExchangeRecord[];
  /** All that the probes sent, by route. */
  traffic?: Traffic[];
  /** Of `audit` and `proxy`: the entries that were not HTTP responses of a UHP server. */
  ignored_entries?: number;
  client_findings?: ClientFinding[];
  /** By route, the checks whose probes sent a request to it. */
  checks_by_route?: Record<string, string[]>;
  /** Worst first. `readReport` adds them to a report that has none. */
  failure_groups?: FailureGroup[];
  baseline?: BaselineResult;
  missing?: MissingFeatures;
  /** The objects that `--keep` left on the server. */
  kept?: string[];
}
