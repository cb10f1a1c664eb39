import { isRejectedByPolicy } from "../support/errors/rejections.ts";
import { defineInvalidCreatesProbe, defineInvalidUpdatesProbe } from "../support/harnesses/rejected-writes.ts";
import { getEnabledState } from "../support/harnesses/settings-assertions.ts";
import { harnessWithToolsProbe, replacedToolsProbe, UNREACHABLE_MCP_URL } from "../support/harnesses/write-probes.ts";
import type { HarnessWrite } from "../support/harnesses/writes.ts";
import { defineCheck, expect, type ObservedValue, requireSuccess, skipAssertion } from "../support/index.ts";

const STDIO_SERVER = { name: "local", transport: "stdio", command: "true", enabled: false };
const STDIO_SERVER_CASES = [
  { mcp_servers: [STDIO_SERVER] },
  { mcp_servers: [{ ...STDIO_SERVER, url: UNREACHABLE_MCP_URL }] },
];

function filterAllowedWrites(...writes: HarnessWrite[]): HarnessWrite[] {
  return writes.filter(({ exchange }) => !isRejectedByPolicy(exchange) && requireSuccess(exchange, "harnesses.update"));
}

function expectMcpServersStored({ exchange, read }: HarnessWrite): void {
  for (const sentServer of exchange.requestJson.getField("mcp_servers").getItems()) {
    const storedServer = read.getField("mcpServers").findItem("name", sentServer.getField("name").value);
    expect(storedServer).atField("url").toEqualSameField(sentServer);
    if (!storedServer.isPresent) {
      skipAssertion("the entry is absent from the stored harness");
      continue;
    }
    expect(getEnabledState(storedServer)).toEqual(getEnabledState(sentServer));
    expect(getTransport(storedServer)).toEqual(getTransport(sentServer));
  }
}

function getTransport(entry: ObservedValue): ObservedValue {
  return entry.deriveValue("transport", entry.getField("transport").value ?? "http");
}

export default [
  defineCheck({
    id: "F-06",
    title: "A harness stores its mcp_servers and disabled_tools",
    uses: { tools: harnessWithToolsProbe },
    verifies: {
      "harnesses.mcp-round-trip": ({ tools }) =>
        expect(tools.read)
          .toHaveSuccessStatus()
          .atField("mcpServers.0")
          .toMatchSchema("McpServer")
          .atField("enabled")
          .toEqual(false),
      "harnesses.disabled-tools-round-trip": ({ tools }) =>
        expect(tools.read).atField("disabledTools").toEqual(tools.harness.body.disabled_tools),
    },
  }),
  defineCheck({
    id: "F-120",
    title: "After POST or PUT of a harness, its mcpServers and disabledTools fields equal the values that were sent",
    uses: { tools: replacedToolsProbe },
    verifies: {
      "harnesses.mcp-round-trip": ({ tools }) =>
        filterAllowedWrites(tools.created, tools.replaced, tools.withSse).map(expectMcpServersStored),
      "harnesses.disabled-tools-round-trip": ({ tools }) =>
        filterAllowedWrites(tools.created, tools.replaced).map(({ exchange, read }) =>
          expect(read).atField("disabledTools").toHaveSameMembers(exchange.requestJson.getField("disabled_tools")),
        ),
    },
  }),
  defineCheck({
    id: "F-121",
    title: "A harness does not store an mcp_servers entry with transport stdio",
    uses: {
      creates: defineInvalidCreatesProbe(...STDIO_SERVER_CASES),
      updates: defineInvalidUpdatesProbe(...STDIO_SERVER_CASES),
    },
    verifies: {
      "harnesses.mcp-remote-only": ({ creates, updates }) => {
        for (const { exchange } of [...creates, ...updates]) {
          expect(exchange).toHaveStatusMatching(
            "a 4xx error, or a harness without that MCP server",
            (status) => status < 500,
          );
        }
        for (const harness of [...creates.map(({ exchange }) => exchange), ...updates.map(({ read }) => read)]) {
          for (const entry of harness.getField("mcpServers").getItems()) {
            expect(getTransport(entry)).notToEqual("stdio");
            expect(entry).atField("url").toBeNonEmpty();
          }
        }
      },
    },
  }),
];
