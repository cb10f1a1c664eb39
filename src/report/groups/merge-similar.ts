/** Joins the clusters that share no exact key, if their similarity outweighs the chance of a coincidence. */
import { type Cluster, findClustersByKeys, groupByCheck, isCrossCutting } from "./signature.ts";
import { listWeightedKeys } from "./similarity.ts";

/** The score that joins two single checks in a report with few clusters. */
const BASE_THRESHOLD = 2.1;
/** A large cluster has more keys to share by coincidence. */
const ROOT_SIZE_WEIGHT = 0.6;
/** Keeps the search linear. The largest clusters are indexed first. */
const MAX_CLUSTERS_PER_KEY = 50;

/** Each cluster joins the larger one that is most similar. Only a cluster of targeted checks can be joined. */
export function mergeSimilarClusters(clusters: Cluster[]): Cluster[] {
  const checksByCluster = new Map(clusters.map((cluster) => [cluster, groupByCheck(cluster)]));
  const countChecks = (cluster: Cluster): number => checksByCluster.get(cluster)?.length ?? 0;
  const isTargeted = ([first]: Cluster): boolean => !isCrossCutting(first);
  const rootsByKey = new Map<string, Set<Cluster>>();

  for (const cluster of clusters.toSorted(
    (a, b) => Number(isTargeted(b)) - Number(isTargeted(a)) || countChecks(b) - countChecks(a),
  )) {
    const checks = checksByCluster.get(cluster) ?? [];
    const features = checks.flatMap(listWeightedKeys);
    const threshold = computeThreshold(checksByCluster.size, checks.length, isTargeted(cluster));
    const scoreByRoot = new Map<Cluster, number>();
    for (const { weight, keys } of features) {
      for (const root of findClustersByKeys(rootsByKey, keys)) {
        const score = scoreByRoot.get(root) ?? -ROOT_SIZE_WEIGHT * Math.log(countChecks(root));
        scoreByRoot.set(root, score + weight / checks.length);
      }
    }
    const [bestMatch] = [...scoreByRoot].sort(([, a], [, b]) => b - a);
    const root = bestMatch && bestMatch[1] > threshold ? bestMatch[0] : cluster;
    if (root !== cluster) {
      for (const signature of cluster) root.push(signature);
      checksByCluster.get(root)?.push(...checks);
      checksByCluster.delete(cluster);
    }
    if (!isTargeted(root)) continue;
    for (const key of features.flatMap(({ keys }) => [...keys])) {
      const roots = rootsByKey.getOrInsertComputed(key, () => new Set());
      if (roots.size < MAX_CLUSTERS_PER_KEY) roots.add(root);
    }
  }
  return [...checksByCluster.keys()];
}

/** A coincidence is likelier among over four clusters. A cluster of several checks, or of an audit, more often has its own cause. */
function computeThreshold(clusterCount: number, checkCount: number, isTargeted: boolean): number {
  const coincidenceTerm = 1.6 * Math.log(Math.max(1, clusterCount / 4));
  return BASE_THRESHOLD + coincidenceTerm + 0.9 * Math.log(checkCount) + (isTargeted ? 0 : 0.9);
}
