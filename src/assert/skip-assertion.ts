import { getAssertionContext } from "./assertion-context.ts";

/**
 * Records that an assertion was not evaluated because its precondition is false. Evaluation continues and the
 * outcome is unaffected. `reason` names the missing field or status, and contains no text from the server.
 */
export function skipAssertion(reason: string): void {
  getAssertionContext().skipReasons.add(reason);
}
