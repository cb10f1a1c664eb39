import { isObject } from "../common/json.ts";
import { truncateText } from "../common/truncate.ts";
import { getDisplayKey } from "../traffic/derived-labels.ts";
import type { ValueLocation } from "../traffic/observed-value.ts";

export type JsonType = "string" | "number" | "integer" | "boolean" | "object" | "array" | "null";

export function hasType(value: unknown, type: JsonType): boolean {
  return type === "integer" ? Number.isInteger(value) : getJsonTypeName(value) === type;
}

function getJsonTypeName(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

export function addIndefiniteArticle(type: string): string {
  if (type === "null" || type === "nothing") return type;
  return `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`;
}

/** Far above the report's length limit, so that a secret is masked before the report truncates the value. */
const MAX_FORMATTED_LENGTH = 50_000;

export function formatValue(value: unknown): string {
  return value === undefined ? "nothing" : truncateText(JSON.stringify(value), MAX_FORMATTED_LENGTH);
}

export function formatAlternatives(choices: readonly unknown[]): string {
  return [choices.slice(0, -1).join(", "), String(choices.at(-1))].filter(Boolean).join(" or ");
}

export function isEmpty(value: unknown): boolean {
  return value === "" || ((Array.isArray(value) || isObject(value)) && Object.keys(value).length === 0);
}

/** `GET /v1/models, /backends/0/name` */
export function formatLocation({ exchange, within, path }: ValueLocation): string {
  const { method, path: requestPath } = exchange.request;
  return [`${method} ${requestPath}`, within, path.map((key) => `/${getDisplayKey(key)}`).join("")]
    .filter(Boolean)
    .join(", ");
}
