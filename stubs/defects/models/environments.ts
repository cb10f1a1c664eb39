import { createStatefulPatch, defineThoroughDefect, overrideMethod } from "../../patches/index.ts";
import type { Environment, SourceTree } from "../../server/environments/types.ts";

function activateLatestReadyBuild(environment: Environment): void {
  environment.active = environment.builds.findLast(({ status }) => status === "ready");
}

export default [
  defineThoroughDefect(
    "activation-drops-newer-source-files",
    "environments.files-tree",
    overrideMethod("builds", "activateVersion", (original, environment, version) => {
      original(environment, version);
      for (const [path, { bytes }] of environment.source)
        if (bytes && !environment.active?.files.has(path)) environment.source.delete(path);
    }),
  ),
  defineThoroughDefect(
    "file-delete-undoes-rollback",
    "environments.version-is-active-build",
    overrideMethod("sources", "removePath", (original, environment, path) => {
      activateLatestReadyBuild(environment);
      return original(environment, path);
    }),
  ),
  defineThoroughDefect(
    "directory-tombstone-hides-new-files",
    "environments.files-tree",
    createStatefulPatch(() => {
      const tombstonesBySource = new WeakMap<SourceTree, string[]>();
      return [
        overrideMethod("sources", "removePath", (original, environment, path) => {
          const result = original(environment, path);
          tombstonesBySource.getOrInsert(environment.source, []).push(`${path}/`);
          return result;
        }),
        overrideMethod("sources", "serializeTree", (original, environment) => {
          const tombstones = tombstonesBySource.get(environment.source) ?? [];
          const entries = [...environment.source].filter(
            ([path]) => !tombstones.some((prefix) => path.startsWith(prefix)),
          );
          return original({ ...environment, source: new Map(entries) });
        }),
      ];
    }),
  ),
];
