import { harnessListProbe, harnessReadProbe } from "../support/harnesses/discovery-probes.ts";
import { type Check, defineAudit, type Exchange, expect, type ObservedValue } from "../support/index.ts";

const HARNESS_ROUTE_PATTERN = /^(POST \/v1\/harnesses|(GET|PUT) \/v1\/harnesses\/\{\w+\})$/;

/** As Unix milliseconds these would be in 1970 to 1973; as seconds they are from 2001 on. */
const UNIX_SECONDS_RANGE = { from: 1e9, to: 1e11 };

function collectHarnessObjects(exchanges: readonly Exchange[]): ObservedValue[] {
  return exchanges
    .filter((exchange) => exchange.ok)
    .flatMap((exchange) => {
      if (exchange.route === "GET /v1/harnesses") return exchange.getField("harnesses").getItems();
      return HARNESS_ROUTE_PATTERN.test(exchange.route ?? "") && exchange.getField("id").isPresent ? [exchange] : [];
    });
}

type ValueAssertion = (value: ObservedValue) => unknown;

function defineHarnessAudit(id: string, title: string, verifies: Record<string, ValueAssertion>): Check {
  return defineAudit({
    id,
    title,
    minimalProbes: [harnessListProbe, harnessReadProbe],
    selectValues: collectHarnessObjects,
    verifies,
  });
}

function buildOptionalFieldAssertion(field: string, assertValue: ValueAssertion): ValueAssertion {
  return (parent) =>
    parent.getField(field).isPresent
      ? assertValue(parent.getField(field))
      : expect(parent).atField(field).toBeUndefined();
}

function buildArrayAssertion(assertValue: ValueAssertion): ValueAssertion {
  return (list) => {
    expect(list).toHaveType("array");
    list.getItems().forEach(assertValue);
  };
}

function buildMcpServerAssertion(assertValue: ValueAssertion): ValueAssertion {
  return (harness) => harness.getField("mcpServers").getItems().forEach(assertValue);
}

const expectString: ValueAssertion = (value) => expect(value).toHaveType("string");

const expectIntegerOrNull: ValueAssertion = (value) => expect(value).toHaveType("integer", "null");

function isMilliseconds(value: unknown): boolean {
  const { from, to } = UNIX_SECONDS_RANGE;
  return Number.isInteger(value) && !(Number(value) >= from && Number(value) < to);
}

export default [
  defineHarnessAudit("H-104", "Every harness object has a chrn_ id, a name, a base and object: harness", {
    "harnesses.field-id": (harness) => expect(harness).atField("id").toStartWith("chrn_"),
    "harnesses.field-name": (harness) => expectString(harness.getField("name")),
    "harnesses.field-base": (harness) => expectString(harness.getField("base")),
    "harnesses.field-object": (harness) => expect(harness).atField("object").toEqual("harness"),
  }),
  defineHarnessAudit("H-105", "Every harness object has createdAt in Unix milliseconds", {
    "harnesses.field-created-at": buildOptionalFieldAssertion("createdAt", (time) =>
      expect(time).toSatisfy("an integer in Unix milliseconds", isMilliseconds),
    ),
    "harnesses.field-created-at-present": (harness) => expect(harness).atField("createdAt").toBeDefined(),
  }),
  defineHarnessAudit(
    "H-106",
    "A harness's baseLabel, defaultModel and systemPrompt are strings, and maxStep and timeoutSeconds integers or null",
    {
      "harnesses.field-base-label": buildOptionalFieldAssertion("baseLabel", expectString),
      "harnesses.field-default-model": buildOptionalFieldAssertion("defaultModel", expectString),
      "harnesses.field-system-prompt": buildOptionalFieldAssertion("systemPrompt", expectString),
      "harnesses.field-max-step": buildOptionalFieldAssertion("maxStep", expectIntegerOrNull),
      "harnesses.field-timeout-seconds": buildOptionalFieldAssertion("timeoutSeconds", expectIntegerOrNull),
    },
  ),
  defineHarnessAudit("H-107", "A harness's skills, disabledTools, plugins and environment match their schemas", {
    "harnesses.field-skills": buildOptionalFieldAssertion(
      "skills",
      buildArrayAssertion((skill) => expect(skill).toMatchSchema("Skill")),
    ),
    "harnesses.field-disabled-tools": buildOptionalFieldAssertion("disabledTools", buildArrayAssertion(expectString)),
    "harnesses.field-plugins": buildOptionalFieldAssertion(
      "plugins",
      buildArrayAssertion((plugin) => expect(plugin).toMatchSchema("Plugin")),
    ),
    "harnesses.field-environment": buildOptionalFieldAssertion("environment", (id) =>
      expect(id).toMatch(/^(henv_|$)/, "a henv_ id or an empty string"),
    ),
  }),
  defineHarnessAudit(
    "H-108",
    "Each entry of a harness's mcpServers has a name, a url and, if present, transport http or sse",
    {
      "harnesses.field-mcp-servers": buildOptionalFieldAssertion(
        "mcpServers",
        buildArrayAssertion((server) => expect(server).toMatchSchema("McpServer")),
      ),
      "harnesses.mcp-name": buildMcpServerAssertion((server) => expectString(server.getField("name"))),
      "harnesses.mcp-url": buildMcpServerAssertion((server) => expectString(server.getField("url"))),
      "harnesses.mcp-transport": buildMcpServerAssertion(
        buildOptionalFieldAssertion("transport", (kind) => expect(kind).toBeOneOf("http", "sse")),
      ),
    },
  ),
];
