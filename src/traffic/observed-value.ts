import { isObject } from "../common/json.ts";
import type { DerivedLabel } from "./derived-labels.ts";
import type { Exchange } from "./exchange.ts";

/** The location of an observed value in an exchange. */
export interface ValueLocation {
  exchange: Exchange;
  /** What holds the value, if not the body: `header etag`, `event 7 (error)`. It is part of a cause, so its forms are frozen. */
  within?: "request" | `header ${string}` | `event ${string}` | `its ${number} pages together`;
  path: readonly (string | number)[];
}

/** A dotted path (`metadata.session_id`), an array index, or exact keys. */
export type FieldPath = string | number | readonly (string | number)[];

/** A value from the server, with its location. Its shape is unknown, and no accessor throws. */
export abstract class ObservedValue {
  abstract readonly value: unknown;
  abstract readonly location: ValueLocation;

  get isPresent(): boolean {
    return this.value !== undefined;
  }

  get string(): string | undefined {
    return typeof this.value === "string" ? this.value : undefined;
  }

  get number(): number | undefined {
    return typeof this.value === "number" ? this.value : undefined;
  }

  getField(path: FieldPath): ObservedValue {
    const keys = parseFieldPath(path);
    return new NestedValue(keys.reduce<unknown>(getOwnProperty, this.value), this, keys);
  }

  /** The elements of an array; none if this is anything else. */
  getItems(): ObservedValue[] {
    return Array.isArray(this.value) ? this.value.map((_, index) => this.getField(index)) : [];
  }

  /** The members of an object; none if this is anything else. */
  getEntries(): [string, ObservedValue][] {
    return isObject(this.value) ? Object.keys(this.value).map((key) => [key, this.getField([key])]) : [];
  }

  /** The elements whose `path` holds `value`. */
  filterItems(path: FieldPath, value: unknown): ObservedValue[] {
    return this.getItems().filter((item) => item.getField(path).value === value);
  }

  /** The first element whose `path` holds `value`; a missing value if there is none. */
  findItem(path: FieldPath, value: unknown): ObservedValue {
    return this.filterItems(path, value)[0] ?? this.getField([`[${path}]`]);
  }

  /** One field of each element, as an array; a missing value if this is no array. */
  pluckField(path: FieldPath): ObservedValue {
    const values = Array.isArray(this.value) ? this.getItems().map((item) => item.getField(path).value) : undefined;
    return new DerivedValue(values, this.getField(["*"]).getField(path).location);
  }

  /** A value computed from this one: `deriveValue("joined deltas", text)`. Add a new `label` to derived-labels.ts. */
  deriveValue(label: DerivedLabel, value: unknown): ObservedValue {
    return this.deriveMember(label, value);
  }

  /** As `deriveValue`, where `name` is data and not wording: a file path or a field name. */
  deriveMember(name: string, value: unknown): ObservedValue {
    return new NestedValue(value, this, [`(${name})`]);
  }
}

export class DerivedValue extends ObservedValue {
  readonly value: unknown;
  readonly location: ValueLocation;

  constructor(value: unknown, location: ValueLocation) {
    super();
    this.value = value;
    this.location = location;
  }
}

/** Audits read millions of values and report few, so the location is computed lazily. */
class NestedValue extends ObservedValue {
  readonly value: unknown;
  private readonly parent: ObservedValue;
  private readonly keys: ValueLocation["path"];

  constructor(value: unknown, parent: ObservedValue, keys: ValueLocation["path"]) {
    super();
    this.value = value;
    this.parent = parent;
    this.keys = keys;
  }

  get location(): ValueLocation {
    const { exchange, within, path } = this.parent.location;
    return { exchange, within, path: path.concat(this.keys) };
  }
}

function parseFieldPath(path: FieldPath): ValueLocation["path"] {
  if (typeof path === "object") return path;
  return typeof path === "string" && path.includes(".") ? path.split(".") : [path];
}

function getOwnProperty(parent: unknown, key: string | number): unknown {
  if (typeof parent !== "object" || parent === null || !Object.hasOwn(parent, key)) return undefined;
  return (parent as Record<string | number, unknown>)[key];
}
