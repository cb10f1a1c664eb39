/** Scores the circumstantial evidence that two findings have one cause. docs/contributing/architecture.md has the method. */
import { KEY_VARIABLES } from "../curl.ts";
import { getSeverity } from "./severity.ts";
import { getErrorCode, getResource, listFieldNames, listSpecificRequirements, type Signature } from "./signature.ts";

type Key = string | number | false | undefined;

interface Feature {
  /** What a shared key adds to the log odds of one cause. */
  weight: number;
  getKeys(signature: Signature): Key | Key[];
}

/** Most checks send these, so that a wrong body says little about its cause. */
const COMMON_ROUTE = /^\w+ \/v1\/(responses|harnesses)(\/\{\w+\})?$/;
const STOP_WORDS = new Set(
  `with without that from only each every returns return after before when does which their other than this then same
  post delete response responses task request must server never`.split(/\s+/),
);
const STEM_LENGTH = 5;
const MAX_TEXT_LENGTH = 200;

const FEATURES: Record<string, Feature> = {
  section: { weight: 0.8, getKeys: ({ finding }) => finding.link.split("/").at(-1) },
  exchange: { weight: 1.5, getKeys: ({ finding }) => finding.evidence },
  probe: { weight: 0.9, getKeys: ({ exchange }) => exchange?.probe },
  resource: { weight: 0.4, getKeys: ({ route }) => getResource(route) },
  routeStatus: {
    weight: 1.2,
    getKeys: (signature) =>
      (signature.isStatusFailure || signature.status >= 400) &&
      `${signature.route} ${signature.status} ${getErrorCode(signature)}`,
  },
  routeBody: {
    weight: 0.8,
    getKeys: ({ isStatusFailure, status, route }) =>
      !isStatusFailure && status < 400 && !COMMON_ROUTE.test(route) && route,
  },
  acceptingRoute: {
    weight: 1,
    getKeys: ({ isStatusFailure, status, route }) => isStatusFailure && status < 300 && route,
  },
  error: {
    weight: 1.4,
    getKeys: (signature) => signature.status >= 400 && `${signature.status} ${getErrorCode(signature)}`,
  },
  topField: {
    weight: 1.2,
    getKeys: ({ isStatusFailure, pointer }) => !isStatusFailure && pointer.replace("/response/", "/").split("/")[1],
  },
  absence: {
    weight: 0.8,
    getKeys: ({ got, route }) => (got === "nothing" || got === "null") && `${getResource(route)} ${got}`,
  },
  message: {
    weight: 1.7,
    getKeys: ({ finding, got }) => `${finding.expected} ${got}`.slice(0, MAX_TEXT_LENGTH).replace(/[\w-]{8,}/g, maskId),
  },
  statementPhrase: {
    weight: 1.1,
    getKeys: ({ finding }) => listStems(finding.rule).map((stem, index, stems) => index > 0 && stems[index - 1] + stem),
  },
  term: {
    weight: 1.1,
    getKeys: (signature) =>
      listStems(
        [
          ...listSpecificRequirements(signature).map((id) => id.split(".")[1]),
          ...listFieldNames(signature),
          ...(signature.route.match(/\/[a-z_]+/g)?.slice(2) ?? []),
        ].join(" "),
      ),
  },
  unauthorizedResource: {
    weight: 1.9,
    getKeys: ({ exchange, route }) =>
      exchange && exchange.request.headers.authorization !== `Bearer ${KEY_VARIABLES.first}` && getResource(route),
  },
  insecureRoute: { weight: 0.9, getKeys: (signature) => getSeverity(signature) === "security" && signature.route },
  expiredWait: { weight: 1.2, getKeys: ({ finding }) => finding.expected.includes("(waited ") && "expired" },
};

/** For each feature, its weight and the keys of `signatures`. Keys of different features are never equal. */
export function listWeightedKeys(signatures: Signature[]): { weight: number; keys: Set<string> }[] {
  return Object.entries(FEATURES).map(([name, { weight, getKeys }]) => ({
    weight,
    keys: new Set(signatures.flatMap(getKeys).flatMap((key) => (key || key === 0 ? `${name} ${key}` : []))),
  }));
}

function maskId(word: string): string {
  return /\d/.test(word) ? "#" : word;
}

function listStems(text: string): string[] {
  const words = text.toLowerCase().match(/[a-z]{4,}/g) ?? [];
  return [...new Set(words.filter((word) => !STOP_WORDS.has(word)).map((word) => word.slice(0, STEM_LENGTH)))];
}
