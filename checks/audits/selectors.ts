import { parseObjectPath } from "../../src/traffic/object-references.ts";
import {
  CREATE_RESPONSE_ROUTE,
  collectResponseSnapshots,
  type ResponseSnapshot,
} from "../../src/traffic/response-snapshots.ts";
import { type Exchange, hasTerminalStatus } from "../support/index.ts";

export function filterSuccesses(exchanges: readonly Exchange[], route: string): Exchange[] {
  return exchanges.filter((exchange) => exchange.ok && exchange.route === route);
}

export function getPathId({ request }: Exchange): string {
  return parseObjectPath(request.path).id ?? "";
}

/** Each state of a response that a task request returned, with that request. */
export function collectTaskSnapshots(exchanges: readonly Exchange[]): ResponseSnapshot[] {
  return collectResponseSnapshots(exchanges).filter(({ exchange }) => exchange.route === CREATE_RESPONSE_ROUTE);
}

/** The terminal responses that task requests returned, each with its request. */
export function collectTaskResults(exchanges: readonly Exchange[]): ResponseSnapshot[] {
  return collectTaskSnapshots(exchanges).filter(({ response }) => hasTerminalStatus(response));
}

/** The first terminal snapshot of each response, by its id. */
export function indexTerminalSnapshots(exchanges: readonly Exchange[]): Map<string, ResponseSnapshot> {
  const terminalSnapshots = collectResponseSnapshots(exchanges).filter(({ response }) => hasTerminalStatus(response));
  return new Map(terminalSnapshots.toReversed().map((snapshot) => [snapshot.id, snapshot]));
}
