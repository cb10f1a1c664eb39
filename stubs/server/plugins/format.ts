// The schemas of package files, as defined by Agent Plugins 1.0.0 and Agent Skills.

import { z } from "zod";
import { isContainedPath } from "../contained-path.ts";

import { isStrictLoopback } from "../mcp/loopback.ts";

export const MANIFEST_SCHEMA_ID = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";
export const MCP_SCHEMA_ID = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json";
export const MAX_NAME_LENGTH = 64;

const PLUGIN_NAME = /^(?!.*(--|\.\.))[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/;
const SKILL_NAME = /^[a-z0-9]+(-[a-z0-9]+)*$/;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
const CWD_ROOT = /^(\.\/|\$\{PLUGIN_(ROOT|DATA)\}(\/|$))/;

const optionalString = z.string().optional();

export const Manifest = z.object({
  $schema: z.string().min(1),
  name: z.string().max(MAX_NAME_LENGTH).regex(PLUGIN_NAME, "Not a valid plugin name"),
  version: optionalString,
  description: optionalString,
  author: z.strictObject({ name: optionalString, email: optionalString, url: optionalString }).optional(),
  homepage: optionalString,
  repository: optionalString,
  license: optionalString,
  keywords: z.array(z.string()).optional(),
  extensions: z.record(z.string(), z.looseObject({})).optional(),
});
export type Manifest = z.infer<typeof Manifest>;

export const McpFile = z.strictObject({
  $schema: z.literal(MCP_SCHEMA_ID),
  mcpServers: z.record(z.string(), z.unknown()),
});

export const McpEntry = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.enum(["streamable-http", "sse"]),
    url: z.string().refine(isEndpoint, "Not an https or loopback URL without user or fragment"),
    headers: z
      .record(z.string().regex(HEADER_NAME), z.string().regex(HEADER_VALUE))
      .refine(hasUniqueHeaderNames, "Two names differ only in case")
      .optional(),
  }),
  z.strictObject({
    type: z.literal("stdio"),
    command: z.string().refine(isCommand, "Not a bare name, or a ./ path inside the plugin"),
    args: z.array(z.string()).optional(),
    env: z
      .record(z.string(), z.string())
      .refine((env) => !("PLUGIN_ROOT" in env || "PLUGIN_DATA" in env), "PLUGIN_ROOT and PLUGIN_DATA are reserved")
      .optional(),
    cwd: z.string().refine(isWorkingDirectory, "Not inside the plugin's root or its data directory").optional(),
  }),
]);
export type McpEntry = z.infer<typeof McpEntry>;

export const SkillFrontmatter = z.object({
  name: z.string().max(MAX_NAME_LENGTH).regex(SKILL_NAME, "Not a valid skill name"),
  description: z.string().min(1).max(1024),
  compatibility: z.string().min(1).max(500).optional(),
});

/** The first validation issue, as one sentence. */
export function formatFirstIssue({ issues: [issue] }: z.ZodError): string {
  return `${issue?.message} (at /${issue?.path.join("/")}).`;
}

function isEndpoint(url: string): boolean {
  if (!/^https?:\/\/[^\s#]+$/i.test(url) || !URL.canParse(url)) return false;
  const parsedUrl = new URL(url);
  return !parsedUrl.username && !parsedUrl.password && (parsedUrl.protocol === "https:" || isStrictLoopback(url));
}

function hasUniqueHeaderNames(headers: Record<string, string>): boolean {
  const names = Object.keys(headers).map((name) => name.toLowerCase());
  return new Set(names).size === names.length;
}

function isCommand(command: string): boolean {
  return command.startsWith("./") ? isContainedPath(command) : /^(?!\.\.?$)[^\s/\\]+$/.test(command);
}

function isWorkingDirectory(cwd: string): boolean {
  return CWD_ROOT.test(cwd) && isContainedPath(`${cwd.replace(CWD_ROOT, "./")}/file`);
}
