import { hash } from "node:crypto";
import { decodeFileBytes, getFileList } from "../harnesses/skill-bundles.ts";
import {
  type HarnessFields,
  parseCreatedHarness,
  type TestHarness,
  tryCreateHarness,
} from "../harnesses/test-harness.ts";
import { readTestHarness } from "../harnesses/writes.ts";
import {
  type Exchange,
  encodePath,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  type TargetClient,
  throwBlocked,
  throwNotApplicable,
} from "../index.ts";

/** A harness that was created with plugins, and its GET response. */
export interface InstalledPlugin {
  harness: TestHarness;
  read: Exchange;
  /** The harness's first plugin. */
  plugin: ObservedValue;
}

export function isUnsupportedTransport(exchange: Exchange): boolean {
  return exchange.errorCode === "unsupported_transport";
}

/** Skips as not applicable on unsupported_transport: a base need not support every transport. */
export function requireSupportedTransport(created: Exchange): void {
  // A plugin without mcp.json declares no transport, so the code cannot excuse its rejection.
  const declaresTransport = JSON.stringify(created.requestJson.value).includes("mcp.json");
  if (declaresTransport && isUnsupportedTransport(created))
    throwNotApplicable("the harness's base cannot run that MCP transport");
}

/** Creates a harness with one plugin. A rejection blocks on `requirementId`. */
export async function installPlugin(
  server: TargetClient,
  plugin: unknown,
  requirementId: string,
  fields?: HarnessFields,
): Promise<InstalledPlugin> {
  return readInstalledPlugin(
    server,
    await tryCreateHarness(server, "plugin", { plugins: [plugin], ...fields }),
    requirementId,
  );
}

export async function readInstalledPlugin(
  server: TargetClient,
  created: Exchange,
  requirementId: string,
): Promise<InstalledPlugin> {
  requireSupportedTransport(created);
  const harness = parseCreatedHarness(server, created, requirementId);
  const harnessRead = await readTestHarness(server, harness);
  const [plugin] = harnessRead.getField("plugins").getItems();
  if (!plugin) throwBlocked("plugins.install-on-create", harnessRead.getField("plugins"), "the plugin that was sent");
  return { harness, read: harnessRead, plugin };
}

export function readPluginFiles(server: TargetClient, harnessId: string, pluginName: string): Promise<Exchange> {
  return server.get(encodePath`/v1/harnesses/${harnessId}/plugins/${pluginName}/files`);
}

export function exportHarness(server: TargetClient, harnessId: string): Promise<Exchange> {
  return server.get(encodePath`/v1/harnesses/${harnessId}/plugin`);
}

export function requirePluginFiles(exchange: Exchange): ObservedValue {
  return getFileList(requireSuccess(exchange, "plugins.files-endpoint"));
}

/** Each file's path, size and hash, from either `content` or `content_b64`. */
export function computeFileDigests(files: ObservedValue): ObservedValue {
  const formatDigest = (file: ObservedValue): string =>
    `${file.getField("path").string} (${decodeFileBytes(file).length} bytes, ${hash("sha1", decodeFileBytes(file)).slice(0, 8)})`;
  return files.deriveValue("files and their hashes", files.getItems().map(formatDigest));
}

/** Expects the same files in the package before and after an update. */
export function expectSameFiles(before: Exchange, after: Exchange): void {
  const expectedDigests = computeFileDigests(requirePluginFiles(before));
  expect(after).toHaveSuccessStatus();
  if (after.ok) expect(computeFileDigests(requirePluginFiles(after))).toHaveSameMembers(expectedDigests);
  else skipAssertion("GET of the plugin files did not return 2xx");
}

/** Lenient: an omitted list counts as empty. */
export function getComponentNames(
  harnessOrPlugin: ObservedValue,
  list: "mcpServers" | "skills" | "plugins",
): ObservedValue {
  return harnessOrPlugin.getField(list).isPresent
    ? harnessOrPlugin.getField(list).pluckField("name")
    : harnessOrPlugin.deriveValue(`names in ${list}`, []);
}

/** The entries of `skipped` whose path contains `text`. */
export function findSkippedEntries(plugin: ObservedValue, text: string): ObservedValue[] {
  return plugin
    .getField("skipped")
    .getItems()
    .filter((entry) => entry.getField("path").string?.includes(text));
}

export function expectSkipped(plugin: ObservedValue, text: string): void {
  expect(plugin.getField("skipped")).toMeetCondition(
    findSkippedEntries(plugin, text).length > 0,
    `an entry whose path contains ${text}`,
  );
}

/** Expects `mcpServers` and `skills` to be empty or absent. */
export function expectNoComponents(harnessOrPlugin: ObservedValue): void {
  for (const listField of ["mcpServers", "skills"]) expect(harnessOrPlugin).atField(listField).toBeEmptyOrAbsent();
}

export function expectOnePlugin(harness: ObservedValue): void {
  expect(harness.deriveValue("number of plugins", harness.getField("plugins").getItems().length)).toEqual(1);
}
