import { filterErrorEnvelopes } from "../../src/traffic/exchange-filters.ts";
import {
  malformedTasksProbe,
  missingKeyProbe,
  unknownHarnessProbe,
  unknownRouteProbe,
} from "../support/errors/probes.ts";
import { defineCheck, defineTrafficProbe, type Exchange, expect, type ObservedValue } from "../support/index.ts";

const STACK_TRACE_PATTERNS = [
  /Traceback \(most recent call last\)/,
  /File "[^"\n]{1,300}", line \d/,
  // JavaScript, then Java and .NET
  /\sat (?:[^\n()]{1,200} \()?(?:file:|node:|\w:\\|\/)[^\s()]{1,300}:\d+:\d+/,
  /\n[ \t]{1,16}at [\w$<]/,
  /\sat [\w$.<>]{1,300}\(\w{1,100}\.\w{1,5}:\d+\)/,
  // Go, Ruby, Rust and PHP
  /goroutine \d+ \[|\.rb:\d+:in |stack backtrace:|#0 \S{1,300}\(\d+\): /,
];

const FILE_PATH_PATTERNS = [/(?<![\w/.:-])\/(?:home|root|Users|usr|var|opt|srv|app|etc|tmp|data)\/[\w.-]|\b[A-Z]:\\\w/];

const INTERNAL_HOST_PATTERNS = [
  /\w\.(?:internal|local|localdomain|svc|corp|lan)\b/,
  /\b(?:10\.\d{1,3}|127\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d{1,3}\.\d{1,3}\b|\blocalhost:\d/,
];

const SENTENCE_BREAK_PATTERNS = [/(?<!\be\.g|\bi\.e)[.!?] {1,2}[A-Z]|\n\S/];

/** Returns the `error.message` of each error response and failed task. */
function collectErrorMessages(exchanges: readonly Exchange[]): ObservedValue[] {
  const getEventResponses = (exchange: Exchange): ObservedValue[] =>
    exchange.responseEvents.map((event) => event.getField("response"));
  const tasks = exchanges.filter((exchange) => exchange.ok && exchange.request.endpoint?.schema === "Response");
  return [...filterErrorEnvelopes(exchanges), ...tasks]
    .flatMap((exchange) => [exchange, ...getEventResponses(exchange)].map((source) => source.getField("error.message")))
    .filter((message) => message.string);
}

/** A message may quote what the caller sent. */
function isQuotedFromRequest(text: string, { request }: Exchange): boolean {
  return request.url.includes(text) || (typeof request.body === "string" && request.body.includes(text));
}

function buildNoMatchAssertion(
  patterns: RegExp[],
  expected: string,
): (data: { exchanges: readonly Exchange[] }) => void {
  return ({ exchanges }) => {
    for (const message of collectErrorMessages(exchanges)) {
      const patternMatches = patterns.flatMap((pattern) => message.string?.match(pattern)?.[0] ?? []);
      const leakedTexts = patternMatches.filter((text) => !isQuotedFromRequest(text, message.location.exchange));
      expect(message).toMeetCondition(leakedTexts.length === 0, expected);
    }
  };
}

export default [
  defineCheck({
    id: "E-106",
    title: "Every error.message is one sentence without a stack trace, server file path or internal hostname",
    uses: {
      exchanges: defineTrafficProbe(unknownHarnessProbe, missingKeyProbe, unknownRouteProbe, malformedTasksProbe),
    },
    verifies: {
      "errors.message-no-stack-trace": buildNoMatchAssertion(STACK_TRACE_PATTERNS, "a message without a stack trace"),
      "errors.message-no-file-paths": buildNoMatchAssertion(FILE_PATH_PATTERNS, "a message without a server file path"),
      "errors.message-no-hostnames": buildNoMatchAssertion(
        INTERNAL_HOST_PATTERNS,
        "a message without an internal host",
      ),
      "errors.message-one-sentence": buildNoMatchAssertion(SENTENCE_BREAK_PATTERNS, "one sentence"),
    },
  }),
];
