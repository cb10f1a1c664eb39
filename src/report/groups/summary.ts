import { formatCount, formatTruncatedList } from "../text.ts";
import { type Cluster, isCrossCutting, isMissingRoute, type Signature } from "./signature.ts";

const MAX_CLAUSE_COUNT = 3;
const MAX_VALUE_LENGTH = 80;
/** Text of four or more words that is not a JSON value. */
const DESCRIPTION = /^[a-z]\S*( \S+){3}/i;

/** One sentence on what is wrong. */
export function summarizeCluster(cluster: Cluster): string {
  const [first] = cluster;
  const routes = listRoutes(cluster);
  if (cluster.some(isMissingRoute))
    return `${formatCount(routes.length, "route is", "routes are")} not implemented: ${formatTruncatedList(routes, MAX_CLAUSE_COUNT)}`;
  if (!first.route) return first.check.title;
  // The sentence must be true of the routes that it names.
  const isGeneral = isCrossCutting(first) && routes.length > 1;
  const describedSignatures = cluster.filter(
    (member) => isGeneral || (member.check === first.check && member.route === first.route),
  );
  const byLocation = Map.groupBy(describedSignatures, ({ within, pointer }) => within + pointer);
  const clauses = [...byLocation.values()].flatMap(([member]) => (member ? formatClause(member) : []));
  const text = clauses.slice(0, MAX_CLAUSE_COUNT).join(", and ");
  if (!isGeneral) return `${first.route} ${text}${first.pointer ? "" : ` (${first.requirement})`}`;
  const statuses = [...new Set(cluster.map(({ status }) => status))].sort();
  const subject = statuses.every((status) => status >= 400) ? `${statuses.join(" or ")} response` : "response";
  return `On ${routes.length} routes, a ${subject} ${text}`;
}

export function listRoutes(cluster: Signature[]): string[] {
  return [...new Set(cluster.map(({ route }) => route))].filter(Boolean);
}

function formatClause({ finding, got: actual, within, pointer, isStatusFailure }: Signature): string {
  const [expected, got] = [finding.expected.replace(/ \(waited \d+ s\)$/, ""), actual].map((text) =>
    text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH).toWellFormed()}…` : text,
  );
  if (isStatusFailure) return `returns ${got} instead of ${expected?.replace(/^status /, "")}`;
  const field = pointer.slice(1).replaceAll("/*", "[]").replaceAll("/", ".");
  const location = within.startsWith("header ")
    ? `header ${within.slice(7)}`
    : field && `${field}${within ? ` of an ${within}` : ""}`;
  if (got === "nothing" && pointer === "/error") return "has no error envelope";
  if (got === "nothing" && location && !field.includes("(")) return `has no ${location} (expected ${expected})`;
  const locationSuffix = location && ` in ${location.replace(/[()]/g, "")}`;
  if (expected === "nothing") return `returns an unexpected ${got}${locationSuffix}`;
  // "Returns X instead of Y" is grammatical only if X is a value and Y is a value or a short noun phrase.
  if (DESCRIPTION.test(actual) || DESCRIPTION.test(finding.expected))
    return `has a mismatch${locationSuffix} (expected ${expected}; got ${got})`;
  return `returns ${got}${locationSuffix} instead of ${expected}`;
}
