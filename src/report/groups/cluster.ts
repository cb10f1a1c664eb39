/** Decides which findings have the same root cause. */
import { mergeSimilarClusters } from "./merge-similar.ts";
import {
  type Cluster,
  expectsSuccess,
  findClustersByKeys,
  getErrorCode,
  getResource,
  groupByCheck,
  isCrossCutting,
  isMissingRoute,
  listFieldNames,
  listSpecificRequirements,
  type Signature,
} from "./signature.ts";

/** The requirements of these topics are about separate fields, which fail for separate causes. */
const FIELD_TOPIC = /\.(response|field|object|item|discovery|record|list|model|error|event|get|status)$/;
/** A view of a sub-resource has one job, so that its wrong values probably share a cause. */
const NARROW_READ_ROUTE = /^GET .*\}\/.*\/\w+$/;

/** Findings of targeted checks merge first. A cross-cutting finding then joins the cluster that explains it. */
export function clusterSignatures(signatures: Signature[]): Cluster[] {
  const missingRoutes = new Set(signatures.filter(isMissingRoute).map(({ route, status }) => `${route} ${status}`));
  const {
    missing = [],
    targeted = [],
    crossCutting = [],
  } = Object.groupBy(signatures, (signature) => {
    if (signature.isStatusFailure && missingRoutes.has(`${signature.route} ${signature.status}`)) return "missing";
    return isCrossCutting(signature) ? "crossCutting" : "targeted";
  });
  const clusters = mergeByWeakKeys(
    mergeByKeys(targeted, (signature) => `${getCheckKey(signature)} ${signature.requirement}`, listTargetedKeys),
  );
  const clusterByKey = new Map<string, Cluster>();
  for (const cluster of clusters)
    for (const key of cluster.flatMap(listAttachmentKeys)) clusterByKey.getOrInsert(key, cluster);

  const unattachedClusters = [...Map.groupBy(crossCutting, getSymptomKey).values()].flatMap((members) => {
    const candidates = members.map((member) => findFirst(clusterByKey, listAttachmentKeys(member)));
    const majority = [...Map.groupBy(candidates, (cluster) => cluster)].find(
      ([cluster, { length }]) => cluster && length >= members.length / 2,
    )?.[0];
    for (const member of members) majority?.push(member);
    return majority ? [] : members;
  });
  const [firstMissing, ...otherMissing] = missing;
  const missingCluster: Cluster[] = firstMissing ? [[firstMissing, ...otherMissing]] : [];
  const crossCuttingClusters = mergeByKeys(unattachedClusters, getSymptomKey, listCrossCuttingKeys);
  return [...missingCluster, ...mergeSimilarClusters([...clusters, ...crossCuttingClusters])];
}

/**
 * Findings with one unit key stay together, and a unit joins the first cluster with which it shares a key.
 * Only the check that founded a cluster adds keys to it: a transitive closure would join unrelated bugs.
 */
function mergeByKeys(
  signatures: Signature[],
  getUnitKey: (signature: Signature) => string,
  listKeys: (signature: Signature) => string[],
): Cluster[] {
  const clusterByKey = new Map<string, Cluster>();
  const clusters: Cluster[] = [];
  for (const unit of Map.groupBy(signatures, getUnitKey).values()) {
    const keys = unit.flatMap(listKeys);
    const cluster = findFirst(clusterByKey, keys) ?? (unit as Cluster);
    if (cluster === unit) clusters.push(cluster);
    else for (const signature of unit) cluster.push(signature);
    if (cluster[0].check === unit[0]?.check) for (const key of keys) clusterByKey.getOrInsert(key, cluster);
  }
  return clusters;
}

/**
 * A cluster joins a larger one if each of its checks has a weak key in common with it.
 * A cluster that joined adds no keys, for the same reason as in `mergeByKeys`.
 */
function mergeByWeakKeys(clusters: Cluster[]): Cluster[] {
  const rootsByKey = new Map<string, Set<Cluster>>();
  const findRoots = (signatures: Signature[]): Set<Cluster> =>
    findClustersByKeys(rootsByKey, signatures.flatMap(listWeakLookupKeys));
  const findingsByCheck = new Map(clusters.map((cluster) => [cluster, groupByCheck(cluster)]));
  const joinedClusters = new Set<Cluster>();
  for (const [cluster, findingsOfChecks] of [...findingsByCheck].sort(([, a], [, b]) => b.length - a.length)) {
    const [root] = findingsOfChecks.map(findRoots).reduce((common, roots) => common.intersection(roots));
    if (root) {
      for (const signature of cluster) root.push(signature);
      joinedClusters.add(cluster);
    } else {
      for (const key of cluster.flatMap(listWeakIndexKeys))
        rootsByKey.getOrInsertComputed(key, () => new Set()).add(cluster);
    }
  }
  return clusters.filter((cluster) => !joinedClusters.has(cluster));
}

function listWeakIndexKeys(signature: Signature): string[] {
  return [
    ...listWeakKeys(signature),
    ...listEvidenceKeys(signature, "failed", "compared"),
    ...listStatusKeys(signature, "status", "body"),
  ];
}

/** A comparison with a faulty HTTP response fails because of that response. */
function listWeakLookupKeys(signature: Signature): string[] {
  return [
    ...listWeakKeys(signature),
    ...listEvidenceKeys(signature, "compared", "failed"),
    ...listStatusKeys(signature, "body", "status"),
  ];
}

/** A wrong status explains what else is wrong with the same HTTP response. */
function listStatusKeys({ exchange, isStatusFailure }: Signature, statusLabel: string, bodyLabel: string): string[] {
  return exchange ? [`${isStatusFailure ? statusLabel : bodyLabel} ${exchange.id}`] : [];
}

function listEvidenceKeys({ finding }: Signature, firstLabel: string, otherLabel: string): string[] {
  return finding.evidence.map((id, index) => `${index === 0 ? firstLabel : otherLabel} ${id}`);
}

/** Keys that unrelated bugs share too often for one finding to decide. */
function listWeakKeys(signature: Signature): string[] {
  const { finding, requirement, route, status, kind, isStatusFailure } = signature;
  const statusClass = getStatusClass(signature);
  const fields = listFieldNames(signature).filter((field) => /^[\w$]+$/.test(field));
  const expectedCode = isStatusFailure && status < 300 && /^status \d+ (\w+_\w+)/.exec(finding.expected)?.[1];
  return omitEmptyKeys([
    `check ${getCheckKey(signature)}`,
    ...finding.requirements.map((id) => `requirement ${id} ${statusClass}`),
    `subtopic ${requirement.split("-", 2)} ${statusClass}`,
    expectedCode && `accepted ${route} ${expectedCode}`,
    !isStatusFailure && NARROW_READ_ROUTE.test(route) && `read ${route}`,
    fields.length > 1 && `path ${fields.slice(-2)}`,
    fields.length > 2 && `path ${fields.slice(-3, -1)}`,
    fields.length > 0 && kind !== "string" && `field ${fields.at(-1)} ${getResource(route)} ${kind}`,
  ]);
}

function getCheckKey(signature: Signature): string {
  return `${signature.check.id} ${getStatusClass(signature)}`;
}

/**
 * A crash, a wrong form of the expected error and a missing check have different causes.
 * An error in place of a success has no class, and nor has an error that a later check of the server returned.
 */
function getStatusClass({ isStatusFailure, status, pointer, finding }: Signature): number | "" {
  if (status < 400 || !(isStatusFailure || pointer === "/error/code")) return "";
  if (status >= 500) return 5;
  return !isStatusFailure || new RegExp(`\\b(400|${status})\\b`).test(finding.expected) ? 4 : "";
}

function findFirst(clusterByKey: Map<string, Cluster>, keys: string[]): Cluster | undefined {
  return keys.map((key) => clusterByKey.get(key)).find(Boolean);
}

/** Strongest first. */
function listTargetedKeys(signature: Signature): string[] {
  const { finding, exchange, requirement, pointer, status, kind, isStatusFailure } = signature;
  const topic = requirement.replace(/-.*/, "");
  const isUnexpectedError = isStatusFailure && status >= 400 && status < 500 && !expectsSuccess(finding);
  return omitEmptyKeys([
    ...listValueKeys(signature),
    ...finding.requirements.map((id) => `requirement ${id} ${getStatusClass(signature)}`),
    isStatusFailure && exchange && `exchange ${exchange.id}`,
    getRejectionKey(signature),
    isUnexpectedError && `error ${kind} ${kind === `status ${status}` ? "" : finding.expected}`,
    getAcceptedRouteKey(signature),
    signature.got.endsWith("with no error code") && "no error code",
    exchange && /\/output(\/\*|$)/.test(pointer) && `output ${exchange.id}`,
    exchange?.probe && !FIELD_TOPIC.test(topic) && `probe ${exchange.probe} ${topic} ${getStatusClass(signature)}`,
  ]);
}

/** Equal for findings on which one route returned one error, if that error is specific or success was expected. */
function getRejectionKey(signature: Signature): string | false {
  const { finding, route, status, pointer, within } = signature;
  if (status < 400 || pointer || within) return false;
  const code = getErrorCode(signature);
  return (!!code || status >= 500 || expectsSuccess(finding)) && `rejected ${route} ${status} ${code}`;
}

/** A request without a body has few ways to be invalid, so its route accepts them all for one cause. */
function getAcceptedRouteKey({ isStatusFailure, status, route }: Signature): string | false {
  return isStatusFailure && status < 300 && /^(GET|DELETE) /.test(route) && `accepted ${route}`;
}

/** Keys that are equal if two findings see the same wrong value. */
function listValueKeys(signature: Signature): string[] {
  const { finding, exchange, route, within, pointer, kind, isStatusFailure } = signature;
  if (isStatusFailure) return [];
  const field = within.startsWith("header") ? within.toLowerCase() : (pointer.split("/").at(-1) ?? "");
  const resource = getResource(route);
  const isAbsent = signature.got === "nothing" || signature.got === "null";
  const strings = kind === "string" || kind === "array" ? signature.got.match(/"[^"]*"/g) : undefined;
  const [unexpectedString] = strings?.filter((text) => /\d/.test(text) && !finding.expected.includes(text)) ?? [];
  const isSentence = /^[a-z]\S* \S+ \S/.test(signature.got);
  return omitEmptyKeys([
    exchange && (field || isAbsent) && `location ${exchange.id} ${within} ${pointer}`,
    isAbsent && `absent ${field || route} ${resource} ${kind}`,
    field && !isAbsent && `value ${field} ${signature.got} ${kind === "string" ? "" : route}`,
    field && `mismatch ${field} ${resource} ${kind} ${finding.expected}`,
    unexpectedString && `string ${unexpectedString}`,
    isSentence && `sentence ${route} ${signature.got}`,
  ]);
}

function listAttachmentKeys(signature: Signature): string[] {
  const { exchange, route, pointer, status, isStatusFailure } = signature;
  const isAboutError = status >= 400 && (isStatusFailure || isCrossCutting(signature) || pointer === "/error/code");
  return omitEmptyKeys([
    ...listValueKeys(signature),
    ...listSpecificRequirements(signature).map((id) => `requirement ${id}`),
    getAcceptedRouteKey(signature),
    (isAboutError || isStatusFailure || isCrossCutting(signature)) && exchange && `exchange ${exchange.id}`,
    status < 400 && pointer.split("/").length > 3 && `parent ${getResource(route)} ${pointer.split("/", 3)}`,
    isAboutError && !signature.within && `error ${route} ${status}`,
  ]);
}

/** Cross-cutting findings with the same symptom attach together or not at all. */
function getSymptomKey(signature: Signature): string {
  const { requirement, route, within, pointer, status } = signature;
  if (isErrorPage(signature)) return `page ${status}`;
  return status >= 400 && !within
    ? `${requirement} ${pointer} ${status}`
    : `${requirement} ${within} ${pointer || route} ${within.startsWith("header") ? "" : getResource(route)}`;
}

function listCrossCuttingKeys(signature: Signature): string[] {
  const { check, requirement, within, pointer, status } = signature;
  if (isErrorPage(signature)) return ["page"];
  const isSchemaOfSuccess = status < 400 && requirement.startsWith("schema.");
  return omitEmptyKeys([
    ...listValueKeys(signature),
    within.startsWith("header") && within.toLowerCase(),
    isSchemaOfSuccess && signature.kind === "nothing" && `absent ${signature.exchange?.id}`,
    isSchemaOfSuccess ? `pointer ${signature.route} ${pointer}` : `check ${check.id}`,
  ]);
}

/** The default error page of a web framework violates several requirements at once. */
function isErrorPage({ status, exchange }: Signature): boolean {
  if (status < 400 || !exchange) return false;
  const { body, headers } = exchange.response;
  return !body.trimStart().startsWith("{") || (!headers["uhp-version"] && !/"error": ?\{/.test(body));
}

function omitEmptyKeys(keys: (string | false | undefined)[]): string[] {
  return keys.filter((key): key is string => !!key);
}
