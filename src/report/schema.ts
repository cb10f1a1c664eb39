import { z } from "zod";
import { CONFORMANCE_CLASSES } from "../protocol/capabilities.ts";
import { REPORT_VERSION, type Report } from "./model.ts";

const stringSchema = z.string();
const stringArraySchema = z.array(stringSchema);
const checkId = stringSchema.trim().toUpperCase();
const countSchema = z.int().nonnegative();
const millisecondsSchema = z.number();
const headers = z.record(stringSchema, stringSchema);
const conformanceClass = z.enum(CONFORMANCE_CLASSES);
const evidence = z.array(z.int()).describe("Ids in the report's exchanges");

const traffic = z.object({ route: stringSchema, probes: stringArraySchema });

const baselineMark = z.enum(["known", "new"]).optional().describe("Whether the baseline has the failure");

const finding = z.object({
  requirements: stringArraySchema,
  rule: stringSchema,
  link: stringSchema,
  amendment: z.boolean().optional().describe("Set when the rule was added to its version after publication"),
  where: stringSchema,
  expected: stringSchema,
  got: stringSchema,
  said: stringSchema.optional().describe("The server's own words"),
  repeats: countSchema.optional().describe("How many more times the same fault was seen"),
  occurs_in: stringSchema.optional().describe("In a thorough run, the kinds of task or the commands that cause it"),
  cause: stringSchema.describe("Names the fault without the values of one run; a baseline is matched on it"),
  evidence,
  traffic: traffic.optional().describe("What a run must send to retest this finding"),
  reproduction: stringSchema.nullable().optional().describe("A bash script that prints the failing response again"),
  baseline: baselineMark,
});

const clientFinding = z.object({
  requirement: stringSchema,
  link: stringSchema,
  where: stringSchema,
  message: stringSchema,
  repeats: countSchema,
  entry: countSchema,
});

const officialCheck = z.object({
  id: checkId,
  title: stringSchema,
  class: conformanceClass,
  spec: stringSchema,
  outcome: z.enum(["pass", "fail", "skip", "error"]),
  detail: stringSchema,
  traceback: stringSchema.optional(),
});

const check = officialCheck.extend({
  official: z.boolean().describe("Whether the official suite has this id"),
  chapter: stringSchema,
  requirements: stringArraySchema,
  skip_kind: z.enum(["not_applicable", "inconclusive"]).nullable(),
  unverified_requirements: stringArraySchema
    .optional()
    .describe("Its applicable requirements on which nothing was asserted"),
  skipped_assertions: z
    .array(z.object({ requirements: stringArraySchema, reason: stringSchema }))
    .optional()
    .describe("The assertions that were not evaluated because a precondition was false"),
  missing_inputs: stringArraySchema.optional().describe("The optional flags that are all it lacks"),
  advisory_only: z.boolean().optional().describe("Set if it is inconclusive about advisory requirements only"),
  partial_traffic: z.boolean().optional().describe("Whether the run may have omitted exchanges that it evaluates"),
  blocked_by: stringSchema.optional().describe("The requirement whose violation made it inconclusive"),
  baseline: baselineMark,
  findings: z.array(finding),
  evidence,
});

const failureGroup = z.object({
  summary: stringSchema,
  severity: z.enum(["security", "data", "behavior", "format"]),
  class: conformanceClass.describe("The lowest class of its checks"),
  endpoints: stringArraySchema,
  checks: stringArraySchema,
  blocked_checks: stringArraySchema,
  baseline: baselineMark,
});

const baselineResult = z.object({
  known: countSchema,
  new: countSchema,
  stale: z.array(z.object({ id: checkId, cause: stringSchema, reason: stringSchema })),
});

const exchange = z.object({
  id: z.int(),
  probe: stringSchema.optional().describe("The id of the probe that sent the request"),
  request: z.object({ method: stringSchema, url: stringSchema, headers, body: stringSchema.nullable() }),
  response: z.object({
    status: z.int(),
    headers,
    body: stringSchema,
    events: z.array(z.object({ at_ms: millisecondsSchema, type: stringSchema, data: stringSchema })).optional(),
    truncated: z.boolean(),
  }),
  curl: stringSchema,
  started_ms: millisecondsSchema,
  duration_ms: millisecondsSchema,
});

const officialFields = z.object({
  protocol: z.literal("uhp"),
  protocol_version: stringSchema,
  suite_protocol_version: stringSchema,
  suite_version: stringSchema,
  generated_at: stringSchema,
  target: stringSchema,
  target_label: stringSchema,
  implementation: z.record(stringSchema, z.unknown()),
  requested_class: conformanceClass,
  conformant: z.boolean(),
  conformant_with_skips: z.boolean(),
  skipped_not_verified: stringArraySchema,
  coverage: z.object({
    complete: z.boolean(),
    required: countSchema,
    reported: countSchema,
    not_run: stringArraySchema,
    duplicate_or_unknown: stringArraySchema,
  }),
  highest_class_passed: z.enum([...CONFORMANCE_CLASSES, ""]),
  summary: z.object({
    pass: countSchema,
    fail: countSchema,
    skip: countSchema,
    error: countSchema,
    total: countSchema,
  }),
  checks: z.array(officialCheck),
});

/** The official suite's report. Its early releases lack the fields that are optional here. */
export const officialReportSchema = officialFields.partial({
  suite_protocol_version: true,
  suite_version: true,
  generated_at: true,
  target_label: true,
  implementation: true,
  conformant_with_skips: true,
  skipped_not_verified: true,
  coverage: true,
});

/** Type-checked against `Report`. `npm run schema` generates report.schema.json from it. */
export const reportSchema = z.toZod<Report>()(
  officialFields.extend({
    checks: z.array(check),
    report_version: z.int().min(REPORT_VERSION).max(REPORT_VERSION),
    verdict: z.enum(["passed", "unverified", "partial", "failed"]),
    verdict_line: stringSchema.optional(),
    profile: z.enum(["all", "official"]),
    thorough: z.boolean().default(false).describe("Whether the run was made with --thorough"),
    seed: countSchema.nullable().default(null).describe("The --seed that repeats the run's generated values"),
    not_run: stringArraySchema.optional().describe("Every check of the class that did not run, official or not"),
    tested_version: stringSchema,
    unknown_versions: stringArraySchema,
    partial_reasons: stringArraySchema,
    interrupted: z.boolean(),
    problems: z.array(z.object({ kind: stringSchema, message: stringSchema })),
    left_behind: stringArraySchema,
    advisories: z.array(finding.extend({ check: checkId })),
    agent_tasks: countSchema,
    tokens: z.object({ input: z.number(), output: z.number() }).nullable(),
    requests: countSchema,
    duration_ms: millisecondsSchema,
    exchanges: z.array(exchange),
    traffic: z.array(traffic).optional().describe("All that the probes sent, by route"),
    ignored_entries: countSchema.optional().describe("The entries of a capture that were not audited"),
    client_findings: z.array(clientFinding).optional().describe("Mistakes of the client in audited traffic"),
    checks_by_route: z.record(stringSchema, stringArraySchema).optional().describe("The checks that sent each route"),
    failure_groups: z.array(failureGroup).optional().describe("Worst first"),
    baseline: baselineResult.optional(),
    missing: z
      .object({ claimed_class: conformanceClass, capabilities: stringArraySchema, routes: stringArraySchema })
      .optional()
      .describe("What the server lacks for a class that it does not claim"),
    kept: stringArraySchema.optional().describe("The objects that --keep left on the server"),
  }),
);

/** Objects stay open, so that a field can be added without a new version. */
export function buildReportJsonSchema(): object {
  return z.toJSONSchema(reportSchema.meta({ title: "uhp-conformance report" }), { io: "input" });
}
