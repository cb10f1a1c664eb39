// Table-driven checks: each row is a requirement, with the packages or components that test it.
import { type Check, defineCheck, type Exchange, expect, type Probe } from "../support/index.ts";
import { definePluginCreateProbe } from "../support/plugins/install-probes.ts";
import { expectSkipped, getComponentNames, type InstalledPlugin } from "../support/plugins/plugin-helpers.ts";

/** Creates one harness per plugin in `cases`, and applies `expectExchange` to every response. */
export function definePluginCreateCheck(
  id: string,
  title: string,
  expectExchange: (exchange: Exchange) => unknown,
  cases: Record<string, object[]>,
): Check {
  const rows = Object.entries(cases);
  const uses = Object.fromEntries(
    rows.map(([requirementId, plugins]) => [requirementId, definePluginCreateProbe(...plugins)]),
  );
  const clauses = rows.map(([requirementId]) => [
    requirementId,
    (data: Record<string, Exchange[]>) => data[requirementId]?.map(expectExchange),
  ]);
  return defineCheck({ id, title, uses, verifies: Object.fromEntries(clauses) });
}

/** The valid and invalid components for one requirement, by name. */
export interface ComponentCases<Component> {
  valid?: Record<string, Component>;
  invalid?: Record<string, Component>;
}

interface ComponentTable<Component> {
  id: string;
  title: string;
  list: "mcpServers" | "skills";
  /** Defines a probe that installs one package with all `components`. */
  defineInstallProbe(components: [string, Component][]): Probe<InstalledPlugin>;
  cases: Record<string, ComponentCases<Component>>;
}

/** Defines a check that every valid component loads, and every invalid one is omitted and reported in `skipped`. */
export function defineComponentCheck<Component>({
  id,
  title,
  list,
  defineInstallProbe,
  cases,
}: ComponentTable<Component>): Check {
  type ClauseData = { installed: InstalledPlugin };
  const rows = Object.values(cases);
  const clauses = Object.entries(cases).map(([requirementId, { valid = {}, invalid = {} }]) => [
    requirementId,
    ({ installed: { plugin } }: ClauseData): void => {
      for (const name of Object.keys(valid)) expect(getComponentNames(plugin, list)).toContain(name);
      for (const name of Object.keys(invalid)) expect(getComponentNames(plugin, list)).notToContain(name);
    },
  ]);
  const expectInvalidComponentsReported = ({ installed: { plugin } }: ClauseData): void => {
    for (const name of rows.flatMap(({ invalid = {} }) => Object.keys(invalid))) {
      if (!plugin.getField(list).findItem("name", name).isPresent) expectSkipped(plugin, name);
    }
  };
  return defineCheck({
    id,
    title,
    uses: {
      installed: defineInstallProbe(rows.flatMap(({ valid, invalid }) => Object.entries({ ...invalid, ...valid }))),
    },
    verifies: { ...Object.fromEntries(clauses), "plugins.nothing-dropped-silently": expectInvalidComponentsReported },
  });
}
