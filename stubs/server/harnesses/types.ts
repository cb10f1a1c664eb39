import type { Caller } from "../access/auth.ts";
import type { OwnedResource } from "../access/scope.ts";
import type { JsonObject } from "../json.ts";
import type { Plugin } from "../plugins/types.ts";

export interface McpServer {
  name: string;
  url: string;
  transport: "http" | "sse";
  enabled: boolean;
  headers?: Record<string, string>;
  auth?: string;
}

/** The wire format of a skill or package file: text in `content`, or bytes in `content_b64`. */
export interface BundleFile {
  path: string;
  content?: string;
  content_b64?: string;
}

export interface Skill {
  name: string;
  enabled: boolean;
  files: BundleFile[];
}

/** What a `PUT` replaces. */
export interface HarnessConfig {
  name: string;
  defaultModel: string;
  systemPrompt: string;
  mcpServers: McpServer[];
  skills: Skill[];
  disabledTools: string[];
  maxStep: number | null;
  timeoutSeconds: number | null;
  plugins?: Plugin[];
  /** The id of the environment that its tasks read. */
  environment?: string;
}

export interface Harness extends OwnedResource {
  id: string;
  base: string;
  /** Unix milliseconds. */
  createdAt: number;
  /** Incremented on each update. */
  revision: number;
  config: HarnessConfig;
}

export interface HarnessWrite {
  caller: Caller;
  body: JsonObject;
  base: string;
  /** The harness that is being updated, as it was before. */
  existing?: Harness;
}
