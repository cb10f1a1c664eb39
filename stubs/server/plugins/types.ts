import type { BundleFile, McpServer } from "../harnesses/types.ts";
import type { Manifest } from "./format.ts";

export interface StdioServer {
  name: string;
  transport: "stdio";
  enabled: boolean;
  command: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
}

export type PluginServer = McpServer | StdioServer;

export interface PluginSkill {
  name: string;
  description: string;
}

export interface SkippedComponent {
  path: string;
  reason: string;
}

/** A package's files, by normalised path. */
export type PackageContents = ReadonlyMap<string, Buffer>;

/** The fields that the server derives from a package. */
export interface DerivedComponents {
  manifest: Manifest;
  mcpServers: PluginServer[];
  skills: PluginSkill[];
  skipped: SkippedComponent[];
}

export interface Plugin extends DerivedComponents {
  name: string;
  enabled: boolean;
  files: BundleFile[];
}
