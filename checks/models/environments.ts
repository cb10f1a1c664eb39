/** An environment with its source files, builds and active version. */
import { skipWithoutCapability } from "../../src/definition/gates.ts";
import type { Command, Model, Read } from "../../src/explore/model.ts";
import { activateVersion, buildShellScript, hasFailed, runBuild } from "../support/environments/build-helpers.ts";
import { buildFilePath, getEntryPath, putBytes, putFiles } from "../support/environments/source-files.ts";
import {
  createEnvironment,
  requireBackendSuccess,
  type TestEnvironment,
} from "../support/environments/test-environment.ts";
import { createNonce, type Exchange, expect } from "../support/index.ts";
import { buildSecondKeyRead, expectNotFoundStatus, isHiddenFromSecondKey } from "./reads.ts";

const FILE_PATHS = ["data/a.txt", "data/sub/b.txt", "data.txt"];
const DIRECTORY_PATHS = ["data", "data/sub"];
const SETUP_SCRIPT = "setup.sh";
const VERSIONS = [1, 2, 3, 4];

interface State {
  environment: TestEnvironment;
  contentByPath: Map<string, string>;
  /** Whether each build succeeded, oldest first. */
  buildResults: boolean[];
  activeVersion: number | null;
  mayBuild: boolean;
  isDeleted: boolean;
  isHiddenFromSecondKey: boolean;
}

function buildWriteCommand(path: string): Command<State> {
  return {
    name: `write ${path}`,
    isEnabled: () => true,
    async execute(server, { environment, contentByPath }) {
      // An overwrite is shorter than the first write, so that a file that is not truncated shows.
      const content = createNonce().repeat(contentByPath.has(path) ? 1 : 2);
      contentByPath.set(path, content);
      return requireBackendSuccess(
        await putBytes(server, buildFilePath(environment, path), content),
        "environments.file-put",
      );
    },
  };
}

function buildDeleteCommand(path: string, requirementId: string): Command<State> {
  const listAffectedPaths = ({ contentByPath }: State): string[] =>
    [...contentByPath.keys()].filter((filePath) => `${filePath}/`.startsWith(`${path}/`));
  return {
    name: `delete ${path}`,
    isEnabled: (state) => listAffectedPaths(state).length > 0,
    async execute(server, state) {
      for (const filePath of listAffectedPaths(state)) state.contentByPath.delete(filePath);
      return requireBackendSuccess(await server.delete(buildFilePath(state.environment, path)), requirementId);
    },
  };
}

/** The model records the result that the server reports, since any build may fail. */
function buildBuildCommand(exitCode: number): Command<State> {
  return {
    name: `build with a ${SETUP_SCRIPT} that exits ${exitCode}`,
    isEnabled: ({ mayBuild, buildResults }) => mayBuild && buildResults.length < VERSIONS.length,
    async execute(server, state) {
      const script = buildShellScript(`exit ${exitCode}`);
      if (state.contentByPath.get(SETUP_SCRIPT) !== script)
        await putFiles(server, state.environment, { [SETUP_SCRIPT]: script });
      state.contentByPath.set(SETUP_SCRIPT, script);
      const build = await runBuild(server, state.environment);
      state.buildResults.push(!hasFailed(build));
      if (!hasFailed(build)) state.activeVersion = build.version;
      return build.startExchange;
    },
    verify: ({ buildResults: { length } }) => ({
      "environments.build-numbering": (startExchange) =>
        expect(startExchange)
          .atField("version")
          .toEqual(length + 1),
    }),
  };
}

function buildActivateCommand(version: number): Command<State> {
  return {
    name: `activate version ${version}`,
    isEnabled: ({ buildResults, activeVersion }) => version <= buildResults.length && version !== activeVersion,
    execute(server, state) {
      if (state.buildResults[version - 1]) state.activeVersion = version;
      return activateVersion(server, state.environment, version);
    },
    verify: ({ buildResults }): Read["verify"] =>
      buildResults[version - 1]
        ? {
            "environments.activate": (activateExchange) =>
              expect(activateExchange).toHaveStatus(200).toMatchFields({ version }),
          }
        : {
            "environments.activate-unfinished": (rejected) =>
              expect(rejected).toHaveError(409, "environment_not_ready"),
          },
  };
}

const deleteEnvironment: Command<State> = {
  name: "delete the environment",
  isEnabled: () => true,
  async execute(server, state) {
    state.isDeleted = true;
    return requireBackendSuccess(await server.delete(state.environment.path), "environments.delete");
  },
};

function listFileReads({ environment, contentByPath }: State): Read[] {
  const expectedPaths = [...contentByPath.keys()];
  const expectTree = (tree: Exchange): void => {
    const paths = tree
      .getField("entries")
      .getItems()
      .filter((entry) => !entry.getField("dir").value)
      .map(getEntryPath);
    expect(tree).toHaveStatus(200);
    expect(tree.getField("entries").deriveValue("paths", paths)).toHaveSameMembers(expectedPaths);
  };
  const fileReads = FILE_PATHS.map((filePath): Read => {
    const [path, content] = [buildFilePath(environment, filePath), contentByPath.get(filePath)];
    return content
      ? { path, verify: { "environments.file-get": (read) => expect(read).toHaveStatus(200).toHaveBodyBytes(content) } }
      : { path, verify: { "environments.file-missing": expectNotFoundStatus } };
  });
  return [{ path: `${environment.path}/files`, verify: { "environments.files-tree": expectTree } }, ...fileReads];
}

function listReads(state: State): Read[] {
  const { environment, activeVersion, buildResults, contentByPath } = state;
  const { path } = environment;
  if (state.isDeleted)
    return [path, `${path}/files`].map((readPath) => ({
      path: readPath,
      verify: { "environments.delete": expectNotFoundStatus },
    }));
  const builtVersions = VERSIONS.slice(0, buildResults.length);
  const summary = { "files.count": contentByPath.size, "files.bytes": [...contentByPath.values()].join("").length };
  const verify: Read["verify"] = {
    "environments.version-is-active-build"(read) {
      const version = expect(read).toHaveStatus(200).atField("version");
      return activeVersion === null ? version.toBeEmptyOrAbsent() : version.toEqual(activeVersion);
    },
    "environments.status-ready": (read) => activeVersion !== null && expect(read).toMatchFields({ status: "ready" }),
    "environments.latest-version": (read) =>
      builtVersions.length > 0 && expect(read).toMatchFieldsIfPresent({ latestVersion: builtVersions.length }),
    "environments.files-summary": (read) => expect(read).toMatchFieldsIfPresent(summary),
  };
  const expectVersions = (read: Exchange): void => {
    expect(read).toHaveStatus(200).toMatchFields({ active: activeVersion });
    expect(read.getField("versions").pluckField("version")).toHaveSameMembers(builtVersions);
  };
  return [
    { path, verify },
    ...(activeVersion === null
      ? []
      : [{ path: `${path}/versions`, verify: { "environments.versions-list": expectVersions } }]),
    ...listFileReads(state),
    ...(state.isHiddenFromSecondKey ? [buildSecondKeyRead(`${path}/files`, "environments.scope")] : []),
  ];
}

export const ENVIRONMENT_MODEL: Model<State> = {
  id: "EN-750",
  title:
    "Generated sequences of file edits, builds and activations leave an environment's source and versions consistent",
  requirementIds: [
    "environments.version-is-active-build",
    "environments.status-ready",
    "environments.latest-version",
    "environments.versions-list",
    "environments.build-numbering",
    "environments.activate",
    "environments.activate-unfinished",
    "environments.files-summary",
    "environments.files-tree",
    "environments.file-get",
    "environments.file-missing",
    "environments.delete",
    "environments.scope",
  ],
  reads: {},
  notApplicableIf: skipWithoutCapability("environments"),
  async createState(server) {
    const environment = await createEnvironment(server, "explored");
    return {
      environment,
      contentByPath: new Map(),
      buildResults: [],
      activeVersion: null,
      mayBuild: server.isRouteAllowed("POST /v1/environments/{environment_id}/build"),
      isDeleted: false,
      isHiddenFromSecondKey: await isHiddenFromSecondKey(server, environment.path),
    };
  },
  commands: [
    FILE_PATHS.map(buildWriteCommand),
    [
      ...FILE_PATHS.map((path) => buildDeleteCommand(path, "environments.file-delete")),
      ...DIRECTORY_PATHS.map((path) => buildDeleteCommand(path, "environments.directory-delete")),
    ],
    [0, 0, 3].map(buildBuildCommand),
    VERSIONS.map(buildActivateCommand),
  ],
  finalCommand: deleteEnvironment,
  listReads,
};
