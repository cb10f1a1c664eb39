import { z } from "zod";
import { readText } from "../common/files.ts";
import { countJsonValues, exceedsNestingDepth } from "../common/json.ts";
import { UserError } from "../common/user-error.ts";
import { listFailureGroups } from "./groups/build.ts";
import { REPORT_VERSION, type Report } from "./model.ts";
import { convertOfficialReport } from "./official.ts";
import { STOP_AT_FIRST_ISSUE } from "./parse-options.ts";
import { reportSchema } from "./schema.ts";
import { escapeControlCharacters } from "./text.ts";

const MAX_FILE_MIB = 32;
const MAX_VALUE_COUNT = 500_000;
const MAX_NESTING_DEPTH = 250;

/** The function at index n turns a report of version n into the next. The official suite's report is version 0. */
const MIGRATIONS: ((document: unknown) => unknown)[] = [convertOfficialReport];

const envelopeSchema = z.object({ protocol: z.literal("uhp"), report_version: z.int().positive().optional() });

/** Reads a JSON report of any release of this suite, or of the official one. */
export async function readReport(path: string): Promise<Report> {
  const text = await readText(path, MAX_FILE_MIB);
  if (countJsonValues(text) > MAX_VALUE_COUNT) {
    throw createReadError(path, `it is over the limit of ${MAX_VALUE_COUNT.toLocaleString("en")} JSON values`);
  }
  try {
    const document: unknown = JSON.parse(text);
    if (exceedsNestingDepth(MAX_NESTING_DEPTH, document)) {
      throw createReadError(path, `it is over the limit of ${MAX_NESTING_DEPTH} levels of nesting`);
    }
    const { report_version: version = 0 } = envelopeSchema.parse(document);
    if (version > REPORT_VERSION) {
      const supportedVersionText = `this release reads up to ${REPORT_VERSION}`;
      throw new UserError(
        `${path} has report_version ${version}, and ${supportedVersionText}. Upgrade uhp-conformance.`,
      );
    }
    const migratedDocument = MIGRATIONS.slice(version).reduce((older, migrate) => migrate(older), document);
    const report = reportSchema.parse(migratedDocument, STOP_AT_FIRST_ISSUE);
    return { ...report, failure_groups: report.failure_groups ?? listFailureGroups(report) };
  } catch (error) {
    if (error instanceof SyntaxError) throw createReadError(path, `it is not valid JSON: ${error.message}`);
    if (error instanceof z.ZodError)
      throw createReadError(path, error.issues.slice(0, 3).map(formatSchemaIssue).join("; "));
    throw error;
  }
}

function createReadError(path: string, cause: string): UserError {
  return new UserError(
    `Cannot read ${path} as a report: ${escapeControlCharacters(cause)}. Name a file that --json wrote.`,
  );
}

function formatSchemaIssue({ path, message }: z.core.$ZodIssue): string {
  return `at /${path.join("/")}: ${message}`.slice(0, 200);
}
