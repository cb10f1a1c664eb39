import { readFileSync } from "node:fs";
import { CAPABILITY_NAMES, type Capability, CONFORMANCE_CLASSES, type ConformanceClass } from "./capabilities.ts";
import { getPackageFilePath } from "./package.ts";
import { PROTOCOL_VERSIONS, type Version } from "./versions.ts";

/** In the specification's order. Each has its requirements in `requirements/<chapter>.tsv`. */
export const CHAPTERS = [
  "architecture",
  "lifecycle",
  "harnesses",
  "plugins",
  "environments",
  "memories",
  "tasks",
  "streaming",
  "sessions",
  "files",
  "errors",
  "security",
  "schema",
  "versioning",
] as const;
export type Chapter = (typeof CHAPTERS)[number];

const REQUIREMENT_LEVELS = ["MUST", "SHOULD", "MAY"] as const;
const REQUIREMENT_FLAGS = ["advisory", "amendment", "unconfirmed", "circumstantial"] as const;
const TEST_PREREQUISITES = [
  "http",
  "task",
  "long-task",
  "agent",
  "second-key",
  "mcp",
  "writes",
  "clock",
  "unobservable",
  "client",
] as const;
/** A prerequisite for observing whether a requirement is satisfied. */
type TestPrerequisite = (typeof TEST_PREREQUISITES)[number];

/** The needs that no run can meet, each with the reason it gives for leaving a requirement unchecked. */
const UNTESTABLE_REASONS: Partial<Record<TestPrerequisite, string>> = {
  client: "binds clients, not servers",
  unobservable: "cannot be seen from outside the server",
  clock: "takes hours or days to see",
};

export interface Requirement {
  id: string;
  /** Ids of the sections where the specification repeats this requirement. */
  aliases: string[];
  chapter: Chapter;
  /** `<number>#<anchor>`; the number is empty in a chapter without numbered sections. */
  section: string;
  level: (typeof REQUIREMENT_LEVELS)[number];
  since: Version;
  /** The last version with the requirement. */
  until: Version | null;
  class: ConformanceClass;
  /** The requirement applies only to a server that reports all of these. */
  capabilities: Capability[];
  needs: TestPrerequisite[];
  /** Violating it is a warning, never a failure. */
  advisory: boolean;
  /** Added to its version after publication. */
  amendment: boolean;
  /** Not known to be in a released text. */
  unconfirmed: boolean;
  /** Restates another requirement on evidence that may have another cause. A clause that names both only warns. */
  circumstantial: boolean;
  /** Why no check covers the requirement. */
  excluded: string | null;
  statement: string;
}

const REPOSITORY_URL = "https://github.com/HarnessRouter/harnessrouter";

let catalogue: { requirements: Requirement[]; byName: Map<string, Requirement> } | undefined;

export function getAllRequirements(): Requirement[] {
  return loadCatalogue().requirements;
}

export function findRequirement(idOrAlias: string): Requirement | undefined {
  return loadCatalogue().byName.get(idOrAlias.toLowerCase());
}

export function getRequirement(idOrAlias: string): Requirement {
  const requirement = findRequirement(idOrAlias);
  if (!requirement) throw new Error(`Unknown requirement "${idOrAlias}"`);
  return requirement;
}

/** Coverage is counted over these. */
export function isObservableMust(requirement: Requirement): boolean {
  return requirement.level === "MUST" && !getUntestableReason(requirement.needs);
}

/** Where the requirement stands in the specification's repository, in the version nearest to `version` that has it. */
export function getSpecPath(requirement: Requirement, version: Version): string {
  const [, anchor] = requirement.section.split("#");
  if (requirement.chapter === "versioning") return `protocol/VERSIONING.md#${anchor}`;
  return `protocol/versions/${getNearestVersion(requirement, version)}/${requirement.chapter}.md#${anchor}`;
}

export function getSpecUrl(requirement: Requirement, version: Version): string {
  return buildSpecUrl(getSpecPath(requirement, version));
}

export function buildSpecUrl(path: string): string {
  return `${REPOSITORY_URL}/blob/main/${path}`;
}

function getNearestVersion(requirement: Requirement, version: Version): Version {
  if (version < requirement.since) return requirement.since;
  return requirement.until && version > requirement.until ? requirement.until : version;
}

function loadCatalogue(): NonNullable<typeof catalogue> {
  if (!catalogue) {
    const requirements = CHAPTERS.flatMap(readChapter);
    const byName = new Map<string, Requirement>();
    for (const requirement of requirements)
      for (const name of [requirement.id, ...requirement.aliases]) byName.set(name, requirement);
    catalogue = { requirements, byName };
  }
  return catalogue;
}

function readChapter(chapter: Chapter): Requirement[] {
  const text = readFileSync(getPackageFilePath("requirements", `${chapter}.tsv`), "utf8");
  const [, ...rows] = text.trimEnd().split(/\r?\n/);
  return rows.map((row, index) => {
    try {
      return parseRow(chapter, row);
    } catch (cause) {
      throw new Error(`requirements/${chapter}.tsv, line ${index + 2}: ${cause}`, { cause });
    }
  });
}

function parseRow(chapter: Chapter, row: string): Requirement {
  const cells = row.split("\t");
  const [id, aliases, section, level, since, until, className, capabilities, needs, flags, excluded, statement] = cells;
  if (!id || !section || !statement || cells.at(-1) !== statement) {
    throw new Error("expected 12 columns, with an id, a section and a statement");
  }
  const needList = splitCell(needs).map((need) => parseEnumValue(TEST_PREREQUISITES, need));
  const flagList = splitCell(flags).map((flag) => parseEnumValue(REQUIREMENT_FLAGS, flag));
  return {
    id,
    aliases: splitCell(aliases),
    chapter,
    section,
    level: parseEnumValue(REQUIREMENT_LEVELS, level),
    since: parseEnumValue(PROTOCOL_VERSIONS, since),
    until: until ? parseEnumValue(PROTOCOL_VERSIONS, until) : null,
    class: parseEnumValue(CONFORMANCE_CLASSES, className),
    capabilities: splitCell(capabilities).map((name) => parseEnumValue(CAPABILITY_NAMES, name)),
    needs: needList,
    advisory: level !== "MUST" || flagList.includes("advisory"),
    amendment: flagList.includes("amendment"),
    unconfirmed: flagList.includes("unconfirmed"),
    circumstantial: flagList.includes("circumstantial"),
    excluded: excluded || getUntestableReason(needList) || (level === "MAY" ? "a permission: nothing to break" : null),
    statement,
  };
}

function getUntestableReason(needs: TestPrerequisite[]): string | undefined {
  return needs.map((need) => UNTESTABLE_REASONS[need]).find(Boolean);
}

function splitCell(cell: string | undefined): string[] {
  return cell ? cell.split(" ") : [];
}

function parseEnumValue<EnumValue extends string>(allowed: readonly EnumValue[], value: string | undefined): EnumValue {
  const matchedValue = allowed.find((candidate) => candidate === value);
  if (!matchedValue) throw new Error(`"${value}" is not one of ${allowed.join(", ")}`);
  return matchedValue;
}
