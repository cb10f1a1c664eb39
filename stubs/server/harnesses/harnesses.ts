import { generateId } from "../../../fixture/ids.ts";
import type { Caller } from "../access/auth.ts";
import { ApiError, createUnprocessableError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import { DEFAULT_BASE, DEFAULT_MODEL, HARNESS_BASES } from "./models.ts";
import type { Harness } from "./types.ts";

export const BUILT_IN_HARNESS_ID = "chrn_builtin";

function createBuiltInHarness(): Harness {
  return {
    id: BUILT_IN_HARNESS_ID,
    owner: null,
    base: DEFAULT_BASE,
    createdAt: Date.UTC(2026, 7, 11),
    revision: 1,
    config: {
      name: "Scripted agent",
      defaultModel: DEFAULT_MODEL,
      systemPrompt: "",
      mcpServers: [],
      skills: [],
      disabledTools: [],
      maxStep: null,
      timeoutSeconds: null,
    },
  };
}

export class HarnessService extends Service {
  readonly byId = new Map([[BUILT_IN_HARNESS_ID, createBuiltInHarness()]]);

  findHarness(id: string): Harness | undefined {
    return this.byId.get(id);
  }

  getHarness(caller: Caller, id: string, param?: string): Harness {
    return this.services.scope.requireVisible(caller, this.findHarness(id), "harness", param);
  }

  getMutableHarness(caller: Caller, id: string): Harness {
    const harness = this.getHarness(caller, id);
    if (harness.owner !== null) return harness;
    throw new ApiError(403, "insufficient_scope", "The built-in harness cannot be changed.");
  }

  /** The harness for a task without `metadata.harness_id`. */
  getDefaultHarness(caller: Caller): Harness {
    return this.getHarness(caller, BUILT_IN_HARNESS_ID);
  }

  listHarnesses(caller: Caller): Harness[] {
    return [...this.byId.values()].filter((harness) => this.services.scope.isVisibleTo(caller, harness, "harness"));
  }

  createHarness(caller: Caller, body: JsonObject): Harness {
    const { configs } = this.services;
    const base = configs.parseBase(body);
    const config = configs.parseConfig({ caller, body, base });
    const harness = {
      id: generateId("chrn_"),
      owner: caller.principal,
      base,
      createdAt: this.getNowMs(),
      revision: 1,
      config,
    };
    this.byId.set(harness.id, harness);
    return harness;
  }

  updateHarness(caller: Caller, harness: Harness, body: JsonObject): void {
    this.requireSameBase(harness, body);
    harness.config = this.services.configs.parseConfig({ caller, body, base: harness.base, existing: harness });
    harness.revision++;
  }

  requireSameBase(harness: Harness, body: JsonObject): void {
    if (body.base === undefined || this.services.configs.parseBase(body) === harness.base) return;
    throw createUnprocessableError("The base of a harness cannot change, so create another harness.", "base");
  }

  removeHarness(harness: Harness): void {
    this.byId.delete(harness.id);
  }

  serializeHarness(harness: Harness, caller: Caller): JsonObject {
    const { id, base, createdAt, config } = harness;
    const view = {
      id,
      object: "harness",
      name: config.name,
      base,
      baseLabel: HARNESS_BASES.get(base)?.label,
      defaultModel: config.defaultModel,
      systemPrompt: config.systemPrompt,
      mcpServers: config.mcpServers,
      skills: config.skills,
      disabledTools: config.disabledTools,
      maxStep: config.maxStep,
      timeoutSeconds: config.timeoutSeconds,
      createdAt,
    };
    return Object.assign(
      view,
      ...this.services.extensions.map((extension) => extension.describeHarness?.(harness, caller)),
    );
  }
}
