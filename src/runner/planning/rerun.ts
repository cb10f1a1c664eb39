import type { Check } from "../../definition/check.ts";
import { isVersion } from "../../protocol/versions.ts";
import type { Report } from "../../report/model.ts";
import { getRerunCheckIds } from "../../report/view.ts";
import { isAudit } from "../evaluation/traffic.ts";
import type { RunOptions } from "../options.ts";

/** The options that retest the open checks of `earlier`, and repeat the traffic that caused its findings. */
export function buildRerunOptions(checks: readonly Check[], earlier: Report): Partial<RunOptions> {
  const failedChecks = earlier.checks.filter(({ findings }) => findings.length > 0);
  // In a report without `traffic`, any request of the suite may have caused an audit's finding.
  const needsAllTraffic =
    !earlier.traffic && checks.some((check) => isAudit(check) && failedChecks.some(({ id }) => id === check.id));
  return {
    only: needsAllTraffic ? undefined : getRerunCheckIds(earlier),
    class: earlier.requested_class,
    protocolVersion: isVersion(earlier.tested_version) ? earlier.tested_version : undefined,
    thorough: earlier.thorough,
    seed: earlier.seed ?? undefined,
    repeatTraffic: Object.fromEntries(
      failedChecks.map(({ id, findings }) => [id, findings.flatMap(({ traffic }) => traffic ?? [])]),
    ),
  };
}
