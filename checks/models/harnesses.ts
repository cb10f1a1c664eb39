/** A harness with its skills and plugins, edited as a client does: read it, change one entry, and send it back. */
import { skipWithoutHarnessCreation } from "../../src/definition/gates.ts";
import type { Command, Model, Read } from "../../src/explore/model.ts";
import { buildSkill, decodeFileBytes, getFileList, type SkillFile } from "../support/harnesses/skill-bundles.ts";
import { createHarness, type TestHarness } from "../support/harnesses/test-harness.ts";
import { pollHarnessAfterWrite, readTestHarness } from "../support/harnesses/writes.ts";
import { createNonce, type Exchange, expect, requireSuccess, type TargetClient } from "../support/index.ts";
import { buildPlugin, buildSkillFile, buildTextFile } from "../support/plugins/packages.ts";
import { buildSecondKeyRead, expectNotFoundStatus, isHiddenFromSecondKey } from "./reads.ts";

const NAMES = { skills: ["alpha", "beta"], plugins: ["first", "second"] };
/** The skill in each plugin. That of "second" collides with the harness's own while both are enabled. */
const SKILL_BY_PLUGIN: Record<string, string> = { first: "gamma", second: "alpha" };

type ListName = keyof typeof NAMES;

interface Entry {
  files: SkillFile[];
  enabled: boolean;
}

type Configuration = Record<ListName, Record<string, Entry | undefined>>;

interface State {
  harness: TestHarness;
  /** The harness object after the latest update. */
  latestRead: Exchange;
  configuration: Configuration;
  hasPlugins: boolean;
  isDeleted: boolean;
  isHiddenFromSecondKey: boolean;
}

/** Each revision has one file that it overwrites and one that no other revision has. */
function buildFiles(listName: ListName, name: string): SkillFile[] {
  const files = [buildTextFile("notes.txt", createNonce()), buildTextFile(`${createNonce()}.txt`)];
  return listName === "skills"
    ? buildSkill(name, ...files).files
    : buildPlugin(name, buildSkillFile(SKILL_BY_PLUGIN[name] ?? name), ...files).files;
}

function hasConflict({ skills, plugins }: Configuration): boolean {
  return NAMES.plugins.some((name) => plugins[name]?.enabled && skills[SKILL_BY_PLUGIN[name] ?? name]?.enabled);
}

function buildRequestEntries(state: State, next: Configuration, listName: ListName): unknown[] {
  return Object.entries(next[listName]).flatMap(([name, entry]) => {
    if (!entry) return [];
    const previous = state.configuration[listName][name];
    const stored = state.latestRead.getField(listName).findItem("name", name).value;
    // A server need not keep the files of a disabled skill.
    const isStored = stored && previous?.files === entry.files && (listName === "plugins" || previous.enabled);
    return [isStored ? { ...stored, enabled: entry.enabled } : { name, ...entry }];
  });
}

async function saveConfiguration(server: TargetClient, state: State, next: Configuration): Promise<Exchange> {
  const { harness } = state;
  const updated = await server.put(harness.path, {
    ...harness.body,
    // A new name tells a current read from a lagging one.
    name: server.createResourceName("explored"),
    skills: buildRequestEntries(state, next, "skills"),
    plugins: state.hasPlugins ? buildRequestEntries(state, next, "plugins") : undefined,
  });
  if (hasConflict(next)) return updated;
  state.latestRead = await pollHarnessAfterWrite(server, harness, requireSuccess(updated, "harnesses.update"));
  state.configuration = next;
  return updated;
}

/** One command for each name. `changeEntry` returns the entry that replaces the current one. */
function buildEditCommands(
  verb: string,
  listName: ListName,
  isEnabled: (entry: Entry | undefined) => boolean,
  changeEntry: (entry: Entry | undefined, files: SkillFile[]) => Entry | undefined,
): Command<State>[] {
  return NAMES[listName].map((name) => {
    const buildNext = ({ configuration }: State): Configuration => ({
      ...configuration,
      [listName]: {
        ...configuration[listName],
        [name]: changeEntry(configuration[listName][name], buildFiles(listName, name)),
      },
    });
    return {
      name: `${verb} ${listName === "skills" ? "skill" : "plugin"} ${name}`,
      isEnabled: (state) =>
        (listName === "skills" || state.hasPlugins) && isEnabled(state.configuration[listName][name]),
      execute: (server, state) => saveConfiguration(server, state, buildNext(state)),
      verify: (state): Read["verify"] =>
        hasConflict(buildNext(state))
          ? { "plugins.conflict-skill-direct": (updated) => expect(updated).toHaveError(409, "plugin_conflict") }
          : {},
    };
  });
}

function buildCommandGroups(listName: ListName): Command<State>[][] {
  const buildToggleCommands = (verb: string, enabled: boolean): Command<State>[] =>
    buildEditCommands(
      verb,
      listName,
      (entry) => entry?.enabled === !enabled,
      (entry) => entry && { ...entry, enabled },
    );
  return [
    buildEditCommands(
      "write",
      listName,
      () => true,
      (entry, files) => ({ files, enabled: entry?.enabled ?? true }),
    ),
    [...buildToggleCommands("enable", true), ...buildToggleCommands("disable", false)],
    buildEditCommands("remove", listName, Boolean, () => undefined),
  ];
}

const deleteHarness: Command<State> = {
  name: "delete the harness",
  isEnabled: () => true,
  async execute(server, state) {
    state.isDeleted = true;
    return requireSuccess(await server.delete(state.harness.path), "harnesses.delete");
  },
};

/** Compares the text files at any depth below `prefix`. Other checks cover manifests, which a server may extend. */
function expectFiles(read: Exchange, files: SkillFile[], prefix = ""): void {
  const isCompared = (path: string): boolean => path.startsWith(prefix) && path.endsWith(".txt");
  const listed = getFileList(read);
  const actualFiles = listed.getItems().map((file) => [file.getField("path").string ?? "", `${decodeFileBytes(file)}`]);
  const expectedFiles = files.map((file) => [prefix + file.path, "content" in file ? file.content : ""]);
  expect(read).toHaveStatus(200);
  expect(
    listed.deriveValue(
      "paths",
      actualFiles.filter(([path = ""]) => isCompared(path)),
    ),
  ).toHaveSameMembers(expectedFiles.filter(([path = ""]) => isCompared(path)));
}

function expectEntries(read: Exchange, configuration: Configuration, listName: ListName): void {
  for (const name of NAMES[listName]) {
    const [entry, stored] = [configuration[listName][name], read.getField(listName).findItem("name", name)];
    if (entry)
      expect(
        stored.deriveValue("enabled", stored.isPresent ? (stored.getField("enabled").value ?? true) : undefined),
      ).toEqual(entry.enabled);
    else expect(stored).toBeUndefined();
  }
}

function listFileReads({ harness, configuration: { skills, plugins }, hasPlugins }: State): Read[] {
  const skillReads = NAMES.skills.flatMap((name): Read[] => {
    const [path, skill] = [`${harness.path}/skills/${name}/files`, skills[name]];
    if (skill?.enabled)
      return [{ path, verify: { "harnesses.skill-files-endpoint": (read) => expectFiles(read, skill.files) } }];
    // The text does not say whether this endpoint serves a disabled skill, or that of a plugin.
    const isUnspecified = skill || NAMES.plugins.some((plugin) => plugins[plugin] && SKILL_BY_PLUGIN[plugin] === name);
    return isUnspecified ? [] : [{ path, verify: { "harnesses.skill-files-not-found": expectNotFoundStatus } }];
  });
  if (!hasPlugins) return skillReads;
  const pluginReads = NAMES.plugins.map((name): Read => {
    const [path, plugin] = [`${harness.path}/plugins/${name}/files`, plugins[name]];
    return plugin
      ? { path, verify: { "plugins.files-endpoint": (read) => expectFiles(read, plugin.files) } }
      : { path, verify: { "plugins.files-plugin-not-found": expectNotFoundStatus } };
  });
  const expectExport = (read: Exchange): void => {
    for (const name of NAMES.skills)
      expectFiles(read, skills[name]?.enabled ? skills[name].files : [], `skills/${name}/`);
  };
  return [
    ...skillReads,
    ...pluginReads,
    { path: `${harness.path}/plugin`, verify: { "plugins.export-skills": expectExport } },
  ];
}

function listReads(state: State): Read[] {
  const { harness, configuration, hasPlugins } = state;
  const { path } = harness;
  if (state.isDeleted) {
    return [
      { path, verify: { "harnesses.deleted-is-gone": expectNotFoundStatus } },
      { path: `${path}/skills/alpha/files`, verify: { "harnesses.skill-files-not-found": expectNotFoundStatus } },
    ];
  }
  const verify: Read["verify"] = {
    "harnesses.update-replaces"(read) {
      expect(read).toHaveStatus(200);
      expectEntries(read, configuration, "skills");
    },
    "plugins.put-replaces": (read) => hasPlugins && expectEntries(read, configuration, "plugins"),
  };
  const secondKeyReads = state.isHiddenFromSecondKey ? [buildSecondKeyRead(path, "security.scope-harness")] : [];
  return [{ path, verify }, ...listFileReads(state), ...secondKeyReads];
}

export const HARNESS_MODEL: Model<State> = {
  id: "F-750",
  title: "Generated sequences of harness updates leave its skills, plugins and export as last written",
  requirementIds: [
    "harnesses.update-replaces",
    "harnesses.skill-files-endpoint",
    "harnesses.skill-files-not-found",
    "harnesses.deleted-is-gone",
    "plugins.put-replaces",
    "plugins.files-endpoint",
    "plugins.files-plugin-not-found",
    "plugins.export-skills",
    "plugins.conflict-skill-direct",
    "security.scope-harness",
  ],
  reads: {},
  notApplicableIf: (target) => skipWithoutHarnessCreation(target) && "Requires class full and harness_management",
  async createState(server) {
    const harness = await createHarness(server, "explored");
    return {
      harness,
      latestRead: await readTestHarness(server, harness),
      configuration: { skills: {}, plugins: {} },
      hasPlugins: server.target.capabilities.has("plugins"),
      isDeleted: false,
      isHiddenFromSecondKey: await isHiddenFromSecondKey(server, harness.path),
    };
  },
  commands: [...buildCommandGroups("skills"), ...buildCommandGroups("plugins")],
  finalCommand: deleteHarness,
  listReads,
};
