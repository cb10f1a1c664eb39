import { z } from "zod";
import { ApiError, createUnprocessableError } from "../errors.ts";
import { type JsonObject, parseInput } from "../json.ts";
import { Service } from "../service.ts";
import { findClosestMatch } from "./closest-match.ts";
import { HARNESS_BASES } from "./models.ts";
import type { HarnessConfig, HarnessWrite, McpServer } from "./types.ts";

/** The first version that rejects unknown harness fields and unsupported models. */
const STRICT_SINCE = "2026-10-19";

const budgetSchema = z.int().nonnegative().nullish();

const HarnessBodySchema = z.object({
  name: z.string().nullish(),
  default_model: z.string().nullish(),
  system_prompt: z.string().nullish(),
  mcp_servers: z.array(z.unknown()).nullish(),
  skills: z.array(z.unknown()).nullish(),
  disabled_tools: z.array(z.string()).nullish(),
  max_step: budgetSchema,
  timeout_seconds: budgetSchema,
});

const McpEntry = z.object({
  name: z.string().min(1),
  url: z.url({ protocol: /^https?$/ }),
  transport: z.enum(["http", "sse"]).default("http"),
  enabled: z.boolean().default(true),
  headers: z.record(z.string(), z.string()).optional(),
  auth: z.string().optional(),
});

const WRITABLE_FIELDS = Object.keys(HarnessBodySchema.shape);
const READ_ONLY_FIELDS = ["id", "object", "baseLabel", "createdAt"];
const KNOWN_FIELDS = ["base", ...WRITABLE_FIELDS, ...WRITABLE_FIELDS.map(toCamelCase), ...READ_ONLY_FIELDS];

function toCamelCase(field: string): string {
  return field.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** Parses and validates the body of a harness create or update. */
export class HarnessConfigService extends Service {
  parseBase(body: JsonObject): string {
    const { base } = parseInput(z.object({ base: z.string().nullish() }), body);
    if (base && this.supportsBase(base)) return base;
    throw new ApiError(422, "unsupported_base", "A harness needs a base that this server supports.", {
      param: "base",
      detail: { supported: [...HARNESS_BASES.keys()] },
    });
  }

  supportsBase(base: string): boolean {
    return HARNESS_BASES.has(base);
  }

  parseConfig(write: HarnessWrite): HarnessConfig {
    const { skills, models, extensions } = this.services;
    const fields = parseInput(HarnessBodySchema, this.pickWritableFields(write.body));
    const config: HarnessConfig = {
      name: fields.name ?? write.base,
      defaultModel: fields.default_model || models.getBaseDefaultModel(write.base),
      systemPrompt: fields.system_prompt ?? "",
      mcpServers: (fields.mcp_servers ?? []).map((entry, index) => this.parseMcpServer(entry, index)),
      skills: (fields.skills ?? []).map((entry, index) => skills.parseSkill(entry, index)),
      disabledTools: fields.disabled_tools ?? [],
      maxStep: fields.max_step ?? null,
      timeoutSeconds: fields.timeout_seconds ?? null,
    };
    if (this.isStrict(write)) {
      this.requireKnownFields(write);
      models.requireSupportedModel(write.base, config.defaultModel);
    }
    for (const extension of extensions) extension.configureHarness?.(config, write);
    this.requireDistinctNames(config.mcpServers, "mcp_servers");
    this.requireDistinctNames(config.skills, "skills");
    return config;
  }

  /** A GET returns camelCase fields, so both spellings are accepted. If both are sent, snake_case takes precedence. */
  pickWritableFields(body: JsonObject): JsonObject {
    return Object.fromEntries(
      WRITABLE_FIELDS.map((field) => [field, body[field in body ? field : toCamelCase(field)]]),
    );
  }

  isStrict(write: HarnessWrite): boolean {
    return write.caller.version >= STRICT_SINCE;
  }

  requireKnownFields({ caller, body }: HarnessWrite): void {
    const knownFields = [
      ...KNOWN_FIELDS,
      ...this.services.extensions.flatMap((extension) => extension.getHarnessFields?.(caller) ?? []),
    ];
    const unknownField = Object.keys(body).find((field) => !knownFields.includes(field));
    if (unknownField === undefined) return;
    const suggestion = this.suggestField(unknownField, knownFields);
    throw createUnprocessableError(
      `A harness has no field ${unknownField}${suggestion ? `; did you mean ${suggestion}?` : "."}`,
      unknownField,
    );
  }

  suggestField(field: string, knownFields: string[]): string | undefined {
    return findClosestMatch(field, knownFields);
  }

  parseMcpServer(entry: unknown, index: number): McpServer {
    const server = parseInput(McpEntry, entry, ["mcp_servers", index]);
    return { ...server, name: this.sanitizeName(server.name) };
  }

  /** A name that is safe on a command line. */
  sanitizeName(name: string): string {
    return name.replace(/^-|[^\w-]/g, "_");
  }

  requireDistinctNames(entries: { name: string }[], param: string): void {
    if (new Set(entries.map((entry) => entry.name)).size === entries.length) return;
    throw createUnprocessableError(`Two entries of ${param} have the same name.`, param);
  }
}
