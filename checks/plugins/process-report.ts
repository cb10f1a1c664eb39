import { computeSeal } from "../../fixture/mcp/contract.ts";
import { getToolResults } from "../../src/traffic/tool-calls.ts";
import { isObject, type ObservedValue, parseJson, type Task } from "../support/index.ts";

const PROCESS_REPORT_PATTERN = /\{"proof":".*?"seal":"[^"]*"\}/;

/** The first argument after the script, which identifies the configuration that started the process. */
export type LaunchLabel = "dormant" | "first" | "second" | "neighbour";

export function hasLaunchLabel(launchLabel: LaunchLabel, report: ObservedValue): boolean {
  return report.getField("args.0").value === launchLabel;
}

/** Verifies the report's `seal`. A server may redact sandbox paths or variable values in tool results. */
export function isReportUnaltered({ value }: ObservedValue): boolean {
  if (!isObject(value)) return false;
  const { seal, ...reportFields } = value;
  return seal === computeSeal(reportFields);
}

/** The first report that is not from the "neighbour" plugin. */
export function findProcessReport(task: Task): ObservedValue | undefined {
  return collectProcessReports(task).find((report) => !hasLaunchLabel("neighbour", report));
}

/** The stdio fixture's launch reports. Only tool results are used, because an agent may miscopy a report. */
export function collectProcessReports(task: Task): ObservedValue[] {
  const results = getToolResults(task);
  const texts = results.flatMap((result) => collectStrings(result.getField("output").value));
  const reports = texts.map((text) => parseJson(PROCESS_REPORT_PATTERN.exec(text)?.[0] ?? "")).filter(isObject);
  return reports.map((report) => task.deriveValue("report of the stdio process", report));
}

/** Recurses into JSON strings, because a base may wrap a tool result in JSON. */
function collectStrings(value: unknown): string[] {
  if (typeof value === "string")
    return [value, ...collectStrings(parseJson(value.slice(Math.max(0, value.search(/[[{]/)))))];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(collectStrings) : [];
}
