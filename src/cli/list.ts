import { UserError } from "../common/user-error.ts";
import {
  CAPABILITY_NAMES,
  CONFORMANCE_CLASSES,
  type ConformanceClass,
  includesClass,
} from "../protocol/capabilities.ts";
import { getRequirement, type Requirement } from "../protocol/requirements.ts";
import { PROTOCOL_VERSIONS } from "../protocol/versions.ts";
import { computeCoverage } from "../prove/coverage.ts";
import { SUITE } from "../prove/suite.ts";
import { parseChoice } from "../runner/options.ts";
import { OFFICIAL_CLASS_BY_ID } from "../runner/planning/official.ts";
import { getCheckClass, selectClassChecks, selectProfileChecks } from "../runner/planning/select.ts";
import { printText, writeJson } from "./outputs.ts";

type Row = [data: object, cells: string[]];

interface ListFlags {
  requirements?: boolean;
  defects?: boolean;
  variants?: boolean;
  class?: string;
  protocolVersion?: string;
  since?: string;
  capability?: string;
  json?: string;
}

interface Filter {
  class: ConformanceClass;
  matchesRequirement(requirement: Requirement): boolean;
}

export async function runListCommand(flags: ListFlags): Promise<void> {
  const rows = buildRows(flags);
  if (flags.json !== undefined)
    return writeJson(
      flags.json,
      rows.map(([data]) => data),
    );
  const widths =
    rows[0]?.[1].map((_, column) => Math.max(...rows.map(([, cells]) => cells[column]?.length ?? 0))) ?? [];
  const lines = rows.map(([, cells]) =>
    cells
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
  await printText(process.stdout, `${lines.join("\n") || "Nothing matches these filters."}\n`);
}

function buildRows(flags: ListFlags): Row[] {
  const filter = parseFilter(flags);
  if (flags.requirements) return buildRequirementRows(filter, flags.since !== undefined);
  if (flags.defects) return buildDefectRows(filter);
  if (!flags.variants) return buildCheckRows(filter);
  if (flags.class ?? flags.protocolVersion ?? flags.since ?? flags.capability)
    throw new UserError("--variants cannot be filtered: a variant has no class, version or capability.");
  return buildVariantRows();
}

function parseFilter(flags: ListFlags): Filter {
  const maxClass = parseChoice(flags.class, CONFORMANCE_CLASSES, "--class") ?? "full";
  const version = parseChoice(flags.protocolVersion, PROTOCOL_VERSIONS, "--protocol-version");
  const since = parseChoice(flags.since, PROTOCOL_VERSIONS, "--since");
  const capability = parseChoice(flags.capability, CAPABILITY_NAMES, "--capability");
  if (since && version && since >= version) throw new UserError("--since must be older than --protocol-version.");
  return {
    class: maxClass,
    matchesRequirement: (requirement) =>
      includesClass(maxClass, requirement.class) &&
      (!version || (requirement.since <= version && version <= (requirement.until ?? version))) &&
      (!since || requirement.since > since) &&
      (!capability || requirement.capabilities.includes(capability)),
  };
}

function buildCheckRows(filter: Filter): Row[] {
  const checks = selectClassChecks(selectProfileChecks(SUITE.checks, "all"), filter.class);
  return checks
    .filter((check) => check.requirements.some(filter.matchesRequirement))
    .map((check) => {
      const { id, title, requirements } = check;
      const data = {
        id,
        title,
        class: getCheckClass(check),
        official: OFFICIAL_CLASS_BY_ID.has(id),
        thorough: check.isThorough,
        requirements: requirements.map((requirement) => requirement.id),
      };
      return [data, [id, data.class, check.isThorough ? `${title} (--thorough)` : title]];
    });
}

function buildRequirementRows(filter: Filter, showsStatements: boolean): Row[] {
  return computeCoverage(SUITE)
    .filter(({ rule }) => filter.matchesRequirement(rule))
    .map(({ rule, checks, defects }) => {
      const { id, aliases, level, since, until, capabilities, statement } = rule;
      const exclusionReason = defects.length > 0 ? null : rule.excluded;
      return [
        {
          id,
          aliases,
          level,
          class: rule.class,
          since,
          until,
          capabilities,
          statement,
          checks,
          defects,
          excluded: exclusionReason,
        },
        [
          id,
          level,
          showsStatements ? statement : exclusionReason ? `not proven: ${exclusionReason}` : checks.join(" "),
        ],
      ];
    });
}

function buildDefectRows(filter: Filter): Row[] {
  return SUITE.defects
    .filter((defect) => defect.violatedRequirements.map(getRequirement).some(filter.matchesRequirement))
    .map(({ id, violatedRequirements, isThorough = false }) => [
      { id, requirements: violatedRequirements, thorough: isThorough },
      [id, violatedRequirements.join(" ") + (isThorough ? " (--thorough)" : "")],
    ]);
}

function buildVariantRows(): Row[] {
  return SUITE.variants.map(({ id }) => [{ id }, [id]]);
}
