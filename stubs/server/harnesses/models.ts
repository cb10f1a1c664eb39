import { ApiError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { Harness } from "./types.ts";

export const DEFAULT_BASE = "scripted";
export const DEFAULT_MODEL = "script-standard";

/** Each base is also a backend. Its first model is its default. */
export const HARNESS_BASES = new Map([
  [DEFAULT_BASE, { label: "Scripted", models: [DEFAULT_MODEL, "script-small", "script-remote"] }],
  ["scripted-lite", { label: "Scripted Lite", models: ["script-small", "script-tiny"] }],
]);

/** The models that this server holds no credential for. */
const MODELS_WITHOUT_CREDENTIAL = ["script-remote"];

interface ModelChoice {
  model: string;
  /** The response `metadata` fields that report a substitution. */
  metadata: JsonObject;
}

export class ModelService extends Service {
  listBaseModels(base: string): string[] {
    return HARNESS_BASES.get(base)?.models ?? [];
  }

  getBaseDefaultModel(base: string): string {
    return this.listBaseModels(base)[0] ?? DEFAULT_MODEL;
  }

  getDefaultModel(harness: Harness): string {
    return harness.config.defaultModel;
  }

  isAvailable(base: string, model: string): boolean {
    return this.listBaseModels(base).includes(model) && !MODELS_WITHOUT_CREDENTIAL.includes(model);
  }

  requireSupportedModel(base: string, model: string): void {
    if (this.listBaseModels(base).includes(model)) return;
    throw new ApiError(422, "model_not_available", "The base of this harness does not run that model.", {
      param: "default_model",
    });
  }

  selectModel(harness: Harness, requested: string | undefined): ModelChoice {
    const model = requested || this.getDefaultModel(harness);
    if (this.isAvailable(harness.base, model)) return { model, metadata: {} };
    if (this.allowsSubstitution() && this.isAvailable(harness.base, this.getDefaultModel(harness))) {
      return this.substituteModel(harness, model);
    }
    throw new ApiError(422, "model_unavailable", "That model cannot be served for this harness.", { param: "model" });
  }

  /** Policy: an unavailable model is rejected. The protocol also allows a declared substitute. */
  allowsSubstitution(): boolean {
    return false;
  }

  substituteModel(harness: Harness, requested: string): ModelChoice {
    const reason = "The requested model cannot be served for this harness.";
    return {
      model: this.getDefaultModel(harness),
      metadata: { requested_model: requested, model_fallback: true, model_fallback_reason: reason },
    };
  }

  serializeCatalogue(): JsonObject {
    const backends = [...HARNESS_BASES.keys()].map((base) => [
      base,
      this.serializeBackend(base, this.getBaseDefaultModel(base)),
    ]);
    return { backends: Object.fromEntries(backends) };
  }

  serializeHarnessModels(harness: Harness): JsonObject {
    const model = this.getDefaultModel(harness);
    return {
      harness_id: harness.id,
      backend: harness.base,
      fallback: model,
      ...this.serializeBackend(harness.base, model),
    };
  }

  serializeBackend(base: string, defaultModel: string): JsonObject {
    const models = this.listBaseModels(base).map((id) => ({
      id,
      label: id,
      backend: base,
      available: this.isAvailable(base, id),
      default: id === defaultModel,
    }));
    return { default: defaultModel, models };
  }
}
