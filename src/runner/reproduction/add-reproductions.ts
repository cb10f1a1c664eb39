import type { Probe } from "../../definition/probe.ts";
import type { Connection } from "../connection.ts";
import { formatCause } from "../evaluation/findings.ts";
import type { EvaluatedCheck } from "../evaluation/result.ts";
import type { PreparedRun } from "../planning/prepare.ts";
import { collectProbeClosure } from "../planning/probe-ids.ts";
import { buildReproduction } from "./build-reproduction.ts";
import { OriginIndex } from "./origins.ts";
import type { ReproductionContext } from "./script.ts";

/** Of the occurrences of one cause, how many are tried until one can be scripted. */
const MAX_ATTEMPT_COUNT = 4;
/** Bounds the time and the report's size on a server that fails nearly every check. */
const MAX_TOTAL_LENGTH = 4_000_000;

/** Sets `reproduction` on each finding. */
export function addReproductions(
  evaluatedChecks: EvaluatedCheck[],
  { target, client, probeIds }: PreparedRun,
  { secrets, settings, ownership }: Connection,
): void {
  const failedChecks = evaluatedChecks.filter(({ result }) => result.findings.length > 0);
  if (failedChecks.length === 0) return;
  const exchanges = client.settings.exchanges;
  const probeById = new Map<string | undefined, Probe>(probeIds.entries().map(([probe, id]) => [id, probe]));
  const context: ReproductionContext = {
    exchanges,
    origins: new OriginIndex(exchanges, (id) => ownership.isCreatedByRun(id)),
    getProbeClosure(probeId) {
      const probe = probeById.get(probeId);
      return new Set([
        probeId,
        ...[...collectProbeClosure(probe ? [probe] : [])].map((member) => probeIds.get(member)),
      ]);
    },
    secrets,
    secretHeaders: Object.keys(settings.headers),
    ledger: ownership,
    baseUrl: target.baseUrl,
    version: target.version,
    runTag: target.runTag,
  };
  let totalLength = 0;
  for (const { evaluation, result } of failedChecks) {
    const violationsByCause = Map.groupBy(evaluation.violations, (violation) => formatCause(violation, secrets));
    for (const finding of result.findings) {
      const violations = totalLength < MAX_TOTAL_LENGTH ? violationsByCause.get(finding.cause) : undefined;
      finding.reproduction = null;
      for (const { failure } of violations?.slice(0, MAX_ATTEMPT_COUNT) ?? [])
        finding.reproduction ??= buildReproduction(failure, finding, context);
      totalLength += finding.reproduction?.length ?? 0;
    }
  }
}
