import type { AuditEvidence } from "../../src/definition/audit.ts";
import type { Evidence } from "../../src/traffic/evidence.ts";

const HEADER_EVIDENCE: Evidence[] = ["headers"];
const BODY_EVIDENCE: Evidence[] = ["body"];
/** For a comparison of values, which the mere shape of a body does not allow. */
const CONTENT_EVIDENCE: Evidence[] = ["body", "values"];
const REQUEST_EVIDENCE: Evidence[] = ["body", "request"];
const REQUEST_BODY: Evidence[] = [...REQUEST_EVIDENCE, "requestBody"];
const STREAM_START: Evidence[] = ["body", "streamStart"];
const STREAM_CONTENT: Evidence[] = [...STREAM_START, "values"];
const DISCOVERY_DOCUMENT: Evidence[] = ["capabilities"];

/**
 * The checks that `audit` and `proxy` evaluate, with the evidence that each needs. A clause is given only the exchanges
 * that have it all, so it must hold on any subset of a conformant server's traffic.
 */
export const AUDIT_EVIDENCE: Record<string, AuditEvidence> = {
  "D-03": { needs: DISCOVERY_DOCUMENT },
  "D-04": { needs: DISCOVERY_DOCUMENT },
  "D-05": { needs: DISCOVERY_DOCUMENT },
  "D-101": { needs: DISCOVERY_DOCUMENT },
  "D-104": {
    needs: HEADER_EVIDENCE,
    clauses: {
      "architecture.json-response-bodies": ["headers", "body"],
      // A capture may have been made behind the proxy that terminates TLS.
      "architecture.tls": null,
      "security.hsts": ["discovery"],
    },
  },
  "V-101": { needs: ["headers", "body"] },
  "V-102": { needs: HEADER_EVIDENCE },
  "V-103": { needs: HEADER_EVIDENCE },
  "V-104": { needs: ["request", "headers", "discovery"] },
  "V-109": { needs: REQUEST_BODY },
  "A-104": { needs: [...REQUEST_BODY, "credential"] },
  "E-101": { needs: BODY_EVIDENCE },
  "E-102": { needs: BODY_EVIDENCE, clauses: { "errors.param-dotted-path": null } },
  "E-103": { needs: BODY_EVIDENCE },
  "E-104": { needs: BODY_EVIDENCE },
  "E-105": { needs: BODY_EVIDENCE },
  "E-106": { needs: REQUEST_BODY, clauses: { "errors.message-one-sentence": BODY_EVIDENCE } },
  "E-401": {
    needs: [...REQUEST_EVIDENCE, "capabilities"],
    clauses: {
      "tasks.get-unknown": REQUEST_EVIDENCE,
      "tasks.input-items-unknown": REQUEST_EVIDENCE,
      "tasks.delete-unknown": REQUEST_EVIDENCE,
      "sessions.cancel-response-not-found": REQUEST_EVIDENCE,
      "sessions.cancel-session-not-found": REQUEST_EVIDENCE,
      "harnesses.get-not-found": REQUEST_EVIDENCE,
    },
  },
  "E-402": { needs: REQUEST_BODY },
  "H-104": { needs: BODY_EVIDENCE },
  "H-105": { needs: BODY_EVIDENCE },
  "H-106": { needs: BODY_EVIDENCE },
  "H-107": { needs: BODY_EVIDENCE },
  "H-108": { needs: BODY_EVIDENCE },
  "T-107": { needs: REQUEST_BODY },
  "T-110": { needs: [...REQUEST_BODY, "values"], clauses: { "tasks.unknown-harness": null } },
  "T-127": { needs: BODY_EVIDENCE },
  "T-128": {
    needs: BODY_EVIDENCE,
    clauses: {
      "tasks.response-usage-not-fabricated": CONTENT_EVIDENCE,
      "tasks.response-usage-no-zero-count": CONTENT_EVIDENCE,
    },
  },
  "T-129": { needs: BODY_EVIDENCE },
  "T-131": { needs: REQUEST_EVIDENCE },
  "T-132": { needs: BODY_EVIDENCE },
  "T-133": { needs: BODY_EVIDENCE, clauses: { "tasks.item-function-call-output": CONTENT_EVIDENCE } },
  "T-135": {
    needs: [...REQUEST_EVIDENCE, "timing"],
    clauses: { "lifecycle.terminal-keeps-output": [...CONTENT_EVIDENCE, "timing"] },
  },
  "T-137": { needs: BODY_EVIDENCE },
  "T-138": { needs: BODY_EVIDENCE },
  "T-139": { needs: BODY_EVIDENCE },
  "T-215": { needs: ["body", "capabilities"] },
  "T-231": {
    needs: ["body", "capabilities"],
    // In a capture, an interruption may coincide with a budget.
    clauses: { "tasks.interrupted-not-for-budgets": [...REQUEST_BODY, "timing", "eventTiming", "capabilities"] },
  },
  "T-232": {
    needs: ["body", "capabilities"],
    clauses: { "tasks.resume-never-automatic": [...REQUEST_EVIDENCE, "timing"] },
  },
  "T-401": { needs: BODY_EVIDENCE },
  "T-402": {
    needs: [...REQUEST_BODY, "values"],
    clauses: { "tasks.stream-default-false": ["request", "requestBody"] },
  },
  "T-403": { needs: BODY_EVIDENCE },
  "T-404": { needs: ["request", "requestBody", "timing", "capabilities", "credential"] },
  "T-455": { needs: CONTENT_EVIDENCE },
  "S-101": { needs: HEADER_EVIDENCE },
  "S-102": { needs: BODY_EVIDENCE, clauses: { "errors.keep-alive": ["body", "eventTiming"] } },
  "S-103": { needs: BODY_EVIDENCE },
  "S-104": { needs: STREAM_START, clauses: { "streaming.sequence-step-one": BODY_EVIDENCE } },
  "S-105": { needs: ["body", "streamEnd"], clauses: { "streaming.terminal-types": BODY_EVIDENCE } },
  "S-106": { needs: ["body", "streamEnd", "eventTiming"] },
  "S-107": { needs: BODY_EVIDENCE },
  "S-108": { needs: BODY_EVIDENCE },
  "S-110": { needs: STREAM_START },
  "S-111": { needs: STREAM_CONTENT },
  "S-113": {
    needs: BODY_EVIDENCE,
    clauses: { "streaming.deltas-add-up": STREAM_CONTENT, "streaming.text-done": STREAM_CONTENT },
  },
  "S-114": { needs: BODY_EVIDENCE, clauses: { "streaming.content-part-done": STREAM_CONTENT } },
  "S-115": { needs: STREAM_CONTENT, clauses: { "streaming.reasoning-part-added": BODY_EVIDENCE } },
  "S-116": { needs: STREAM_CONTENT, clauses: { "streaming.arguments-delta": BODY_EVIDENCE } },
  "C-107": { needs: REQUEST_BODY, clauses: { "lifecycle.concurrent-sessions": [...REQUEST_BODY, "timing"] } },
  "C-401": {
    needs: [...REQUEST_BODY, "values", "capabilities"],
    clauses: { "sessions.continue-same-session-id": [...REQUEST_BODY, "values"] },
  },
  "C-402": { needs: [...REQUEST_EVIDENCE, "timing"], clauses: { "streaming.cancelled-terminal": BODY_EVIDENCE } },
  "X-401": { needs: REQUEST_EVIDENCE },
  "X-402": { needs: REQUEST_EVIDENCE },
  "X-403": { needs: REQUEST_EVIDENCE, clauses: { "files.download-nosniff": HEADER_EVIDENCE } },
  "F-401": { needs: ["request", "timing"] },
  "P-105": { needs: BODY_EVIDENCE },
  "EN-101": { needs: BODY_EVIDENCE },
  "EN-105": { needs: CONTENT_EVIDENCE },
  "EN-122": { needs: BODY_EVIDENCE },
  "ME-201": { needs: BODY_EVIDENCE },
};
