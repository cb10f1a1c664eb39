import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { SCHEMAS } from "../../src/protocol/schemas/index.ts";
import { MAX_MISMATCHES, validateAgainstSchema } from "../../src/protocol/validate.ts";
import { NEWEST_VERSION, PROTOCOL_VERSIONS } from "../../src/protocol/versions.ts";

const JSON_SAMPLES = await fc.sample(fc.jsonValue(), { seed: 1, numRuns: 20 });

const response = { id: "resp_1", object: "response", created_at: 1, status: "completed", model: "m", output: [] };
const harness = { id: "chrn_1", name: "h", base: "codex" };
const getMismatchPointers = (name, value, version = NEWEST_VERSION) =>
  validateAgainstSchema(name, version, value).map((m) => m.pointer);

describe("a mismatch", () => {
  test.each([
    [{ id: "r1" }, { pointer: "/id", expected: "a string starting with resp_", got: "r1" }],
    [{ model: undefined }, { pointer: "/model", expected: "a string", got: undefined }],
    [{ object: "task" }, { pointer: "/object", expected: '"response"', got: "task" }],
    [{ usage: 4 }, { pointer: "/usage", expected: "an object or null", got: 4 }],
    [
      { usage: { total_tokens: -1.5 } },
      { pointer: "/usage/total_tokens", expected: "an integer of at least 0", got: -1.5 },
    ],
    [{ output: [null] }, { pointer: "/output/0", expected: "an object", got: null }],
    [
      { output: [{ type: "input_request", kind: "quiz" }] },
      {
        pointer: "/output/0/kind",
        expected: 'one of "choice", "confirm", "free_text", "secret"',
        got: "quiz",
        isAmendment: true,
      },
    ],
  ])("has the pointer, the expected value and the actual value: %j", (change, mismatch) => {
    expect(validateAgainstSchema("Response", NEWEST_VERSION, { ...response, ...change })).toStrictEqual([mismatch]);
  });

  test("is reported for every invalid field", () => {
    const value = { ...response, id: 1, error: { type: "harness_error", code: 5 } };
    expect(getMismatchPointers("Response", value).sort()).toEqual(["/error/code", "/error/message", "/id"]);
  });

  test("escapes the server's keys in its pointer", () => {
    expect(getMismatchPointers("Capabilities", { "a/b~": 1 })).toEqual(["/a~1b~0"]);
  });

  test("names the key that the transport calls for", () => {
    expect(getMismatchPointers("PluginMcpServer", { name: "s", transport: "stdio" })).toEqual(["/command"]);
    expect(getMismatchPointers("PluginMcpServer", { name: "s" })).toEqual(["/url"]);
  });
});

describe("versions", () => {
  test("a field is checked from the version that added it", () => {
    const value = { ...harness, plugins: 1, environment: 1 };
    expect(getMismatchPointers("Harness", value, "2026-08-11")).toEqual([]);
    expect(getMismatchPointers("Harness", value, "2026-09-12")).toEqual(["/plugins"]);
    expect(getMismatchPointers("Harness", value, "2026-09-28")).toEqual(["/plugins", "/environment"]);
  });

  test("a changed field keeps its earlier form in earlier versions", () => {
    expect(getMismatchPointers("MemoryJob", { id: "j", status: "queued" }, "2026-10-04")).toEqual(["/status"]);
    expect(getMismatchPointers("MemoryJob", { id: "j", status: "pending" }, "2026-10-04")).toEqual([]);
    expect(getMismatchPointers("MemoryJob", { id: "j", status: "queued" }, "2026-10-19")).toEqual([]);
  });
});

describe("events and items", () => {
  test("Event requires no payload; EventPayload requires the one of the event's type", () => {
    const event = { type: "response.output_item.added", sequence_number: 1 };
    expect(getMismatchPointers("Event", event)).toEqual([]);
    expect(getMismatchPointers("EventPayload", event)).toEqual(["/output_index", "/item"]);
  });

  test.each(["acme.progress", "response.in_progress", "response.content_part.added"])("%s needs no payload", (type) => {
    expect(getMismatchPointers("EventPayload", { type, sequence_number: 1 })).toEqual([]);
  });

  test("OutputItem takes an unfinished item; OutputItemPayload does not", () => {
    const item = { type: "function_call", name: "Bash" };
    expect(getMismatchPointers("OutputItem", item)).toEqual([]);
    expect(getMismatchPointers("OutputItemPayload", item)).toEqual(["/call_id", "/arguments"]);
    expect(getMismatchPointers("OutputItemPayload", { type: "acme_note" })).toEqual([]);
  });
});

describe("valid values that the official schemas reject", () => {
  test.each([
    ["Annotation", { type: "url_citation", start_index: "top" }],
    ["Annotation", { type: "container_file_citation", download_url: "/v1/containers/c/files/f/content" }],
    ["McpServer", { name: "s", url: "https://example.com/{tenant}" }],
    ["OutputItem", { type: "acme_note", kind: "info" }],
    ["Response", { ...response, incomplete_details: {} }],
    ["Session", { id: "s", branched_from: { response_id: "r", session_id: "s", acme_extra: 1 } }],
  ])("%s %j", (name, value) => {
    expect(getMismatchPointers(name, value)).toEqual([]);
  });

  test("IncompleteDetails asks for the reason", () => {
    expect(getMismatchPointers("IncompleteDetails", {})).toEqual(["/reason"]);
  });
});

describe("any value", () => {
  test.each(Object.keys(SCHEMAS))("%s describes each mismatch and never throws", (name) => {
    for (const value of [undefined, {}, ...JSON_SAMPLES]) {
      for (const { expected } of validateAgainstSchema(name, PROTOCOL_VERSIONS[0], value))
        expect(expected).toMatch(/^(an? |one of |")/);
    }
  });

  test("the mismatch list is truncated to the limit", () => {
    expect(getMismatchPointers("HarnessList", { harnesses: Array(1000).fill({}) })).toHaveLength(MAX_MISMATCHES);
  });

  test("the first mismatch of a large value is reported at any index", () => {
    expect(getMismatchPointers("HarnessList", { harnesses: Array(1e6).fill(0) })).toEqual(["/harnesses/0"]);
    expect(getMismatchPointers("HarnessList", { harnesses: [...Array(2e5).fill(harness), 0] })).toEqual([
      "/harnesses/200000",
    ]);
  });

  test("a long string or a deep value does not overflow the stack", () => {
    expect(getMismatchPointers("Plugin", { name: "a".repeat(2e7) })).toEqual(["/name"]);
    expect(getMismatchPointers("Deleted", { id: JSON.parse("[".repeat(5e4) + "]".repeat(5e4)) })).toEqual(["/id"]);
  });
});

test("megabytes of text where a URI belongs are a mismatch", () => {
  const plugin_schemas = ["https://example.com/a", `https://example.com/${"a".repeat(15_000_000)}`];
  expect(getMismatchPointers("Discovery", { plugin_schemas }).filter((at) => at.includes("plugin"))).toEqual([
    "/plugin_schemas/1",
  ]);
});
