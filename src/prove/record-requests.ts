import type { Check } from "../definition/check.ts";
import { defineTrafficProbe } from "../definition/probe.ts";
import type { Version } from "../protocol/versions.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { runAgainstReferenceServer } from "./reference-run.ts";

/** Runs `check` alone on the reference server, and returns the exchanges of its probes. */
export async function recordCheckExchanges(check: Check, protocolVersion: Version): Promise<Exchange[]> {
  let exchanges: readonly Exchange[] = [];
  const recordTraffic = (data: Record<string, unknown>): void => {
    exchanges = [...(data.recordedTraffic as Exchange[])];
  };
  const recordingCheck: Check = {
    ...check,
    uses: { ...check.uses, recordedTraffic: defineTrafficProbe() },
    clauses: [{ requirements: check.requirements, evaluate: recordTraffic }],
  };
  await runAgainstReferenceServer([recordingCheck], [], { protocolVersion, thorough: check.isThorough });
  return exchanges.filter(({ probeId }) => probeId);
}
