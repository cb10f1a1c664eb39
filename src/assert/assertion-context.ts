import type { Version } from "../protocol/versions.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { AssertionFailure } from "./assertion-failure.ts";

/** The results of one clause's assertions. */
export interface AssertionContext {
  version: Version;
  assertionCount: number;
  failures: AssertionFailure[];
  /** The reasons passed to `skipAssertion`. */
  skipReasons: Set<string>;
  /** Exchanges that failed a status assertion. Their bodies are not evaluated, so one defect is reported once. */
  wrongStatusExchanges: Set<Exchange>;
}

// Checks are synchronous, so only one is evaluated at a time.
let currentContext: AssertionContext | undefined;

export function createAssertionContext(version: Version, wrongStatusExchanges: Set<Exchange>): AssertionContext {
  return { version, assertionCount: 0, failures: [], skipReasons: new Set(), wrongStatusExchanges };
}

export function runWithAssertionContext(context: AssertionContext, runAssertions: () => void): void {
  currentContext = context;
  try {
    runAssertions();
  } finally {
    currentContext = undefined;
  }
}

export function getAssertionContext(): AssertionContext {
  if (!currentContext)
    throw new Error("expect() was called outside a check. Move the assertion from the probe to a check");
  return currentContext;
}
