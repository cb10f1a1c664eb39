import { filterErrorEnvelopes } from "../../../src/traffic/exchange-filters.ts";
import { defineTrafficProbe, type Exchange, type ObservedValue } from "../index.ts";
import {
  missingKeyProbe,
  taskOnUnknownHarnessProbe,
  unknownHarnessProbe,
  unknownRouteProbe,
  unroutedRequestsProbe,
} from "./probes.ts";

/** Every exchange of the run, including one error of each kind that a client can trigger. */
export const errorTrafficProbe = defineTrafficProbe(
  unknownHarnessProbe,
  missingKeyProbe,
  unknownRouteProbe,
  unroutedRequestsProbe,
  taskOnUnknownHarnessProbe,
);

export function collectErrorObjects(exchanges: readonly Exchange[]): ObservedValue[] {
  return filterErrorEnvelopes(exchanges).map((exchange) => exchange.getField("error"));
}
