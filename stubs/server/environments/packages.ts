export const PACKAGE_MANAGERS = ["pip", "npm", "apt"] as const;
export type PackageManager = (typeof PACKAGE_MANAGERS)[number];

export interface PackageSpec {
  spec: string;
  name: string;
  /** The exact pin, or empty. */
  version: string;
}

const SPEC_SYNTAX: Record<PackageManager, RegExp> = {
  pip: /^(?<name>[a-z0-9][\w.-]*)(\[[\w,.-]+\])?(==(?<version>[\w.+!]+)|[<>=!~]=?[\w.*,<>=!~+ ]+)?$/i,
  npm: /^(?<name>(@[\w.-]+\/)?[a-z0-9][\w.-]*)(@((?<version>\d+\.\d+\.\d+[\w.+-]*)|[\w.^~<>=*| -]+))?$/i,
  apt: /^(?<name>[a-z0-9][a-z0-9+.-]+)(=(?<version>[\w.+:~-]+))?$/,
};

/** A stub of the package registries, which this server never contacts. Versions are oldest first. */
const PACKAGE_REGISTRY: Record<PackageManager, Map<string, string[]>> = {
  pip: new Map([
    ["pip", ["24.0", "25.0"]],
    ["six", ["1.16.0", "1.17.0"]],
    ["idna", ["3.10"]],
    ["tabulate", ["0.9.0"]],
    ["moviepy", ["2.1.1"]],
  ]),
  npm: new Map([
    ["npm", ["10.9.0"]],
    ["ms", ["2.1.2", "2.1.3"]],
    ["@types/ms", ["0.7.34"]],
    ["semver", ["7.6.3"]],
    ["sharp", ["0.33.5"]],
  ]),
  apt: new Map([
    ["hello", ["2.10-3"]],
    ["ffmpeg", ["7:5.1.6-0+deb12u1"]],
  ]),
};

export function parseSpec(manager: PackageManager, spec: string): PackageSpec | undefined {
  const { name, version = "" } = SPEC_SYNTAX[manager].exec(spec)?.groups ?? {};
  return name ? { spec, name, version } : undefined;
}

export function getPublishedVersions(manager: PackageManager, name: string): string[] {
  return PACKAGE_REGISTRY[manager].get(name.toLowerCase()) ?? [];
}
