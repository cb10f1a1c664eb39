import { createStatefulPatch, defineDefect, overrideMethod } from "../../patches/index.ts";
import type { Plugin } from "../../server/plugins/types.ts";
import type { Session } from "../../server/sessions/types.ts";
import { mergeWithFirstTurnPlugin } from "./helpers.ts";

export default [
  defineDefect(
    "plugin-skills-not-given",
    "plugins.effective-skills",
    overrideMethod("plugins", "extractSkills", () => []),
  ),
  defineDefect(
    "plugin-skill-references-not-placed",
    "plugins.run-skills plugins.whole-package-materialised",
    overrideMethod("plugins", "listEnabledPlugins", (original, harness) =>
      original(harness).map((plugin) => ({
        ...plugin,
        files: plugin.files.filter(({ path }) => !/^skills\/.+\/.+\//.test(path)),
      })),
    ),
  ),
  defineDefect(
    "plugins-fixed-at-first-turn",
    "plugins.effective-per-turn",
    createStatefulPatch(() => {
      const firstTurnPlugins = new Map<Session, Plugin[] | undefined>();
      return overrideMethod("plugins", "admitTask", (original, task) => {
        const { session, harness } = task;
        if (!firstTurnPlugins.has(session)) firstTurnPlugins.set(session, harness.config.plugins);
        original({
          ...task,
          harness: { ...harness, config: { ...harness.config, plugins: firstTurnPlugins.get(session) } },
        });
      });
    }),
  ),
  defineDefect(
    "plugin-skill-not-refreshed",
    "plugins.run-skills",
    mergeWithFirstTurnPlugin((current, first) => ({ ...current, files: first.files })),
  ),
  defineDefect(
    "plugin-not-disabled-in-session",
    "plugins.run-disabled-not-materialised plugins.run-disabled-not-contacted",
    mergeWithFirstTurnPlugin((current, first) => ({ ...current, enabled: current.enabled || first.enabled })),
  ),
];
