/** Finds the objects that a request or an HTTP response refers to. */
import { decodeSegment } from "../common/address.ts";
import { isObject } from "../common/json.ts";

/** An id need be unique only within its kind. `nested` is an object within another: a record, a grant, an artifact. */
export const OBJECT_KINDS = ["harness", "environment", "memory", "session", "response", "upload", "nested"] as const;
export type ObjectKind = (typeof OBJECT_KINDS)[number];

export interface ObjectReference {
  kind: ObjectKind;
  id: string;
}

/** `/v1/{collection}/{id}/{subresource}` */
export interface ObjectPath {
  kind: ObjectKind | undefined;
  id: string | undefined;
  subresource: string | undefined;
}

const KIND_BY_COLLECTION = new Map<string | undefined, ObjectKind>([
  ["harnesses", "harness"],
  ["environments", "environment"],
  ["memories", "memory"],
  ["sessions", "session"],
  ["traces", "session"],
  ["responses", "response"],
  ["files", "upload"],
]);

const KIND_BY_FIELD = new Map<string, ObjectKind>([
  ["harness_id", "harness"],
  ["environment", "environment"],
  ["environment_id", "environment"],
  ["memory_id", "memory"],
  ["default_memory_id", "memory"],
  ["parent_id", "memory"],
  ["session_id", "session"],
  ["response_id", "response"],
  ["last_response_id", "response"],
  ["previous_response_id", "response"],
]);

export function parseObjectPath(path: string): ObjectPath {
  const [collection, id, subresource] = path.replace(/\?.*/, "").split("/", 5).slice(2).map(decodeSegment);
  return { kind: KIND_BY_COLLECTION.get(collection), id, subresource };
}

export function formatReference({ kind, id }: { kind: string; id: string }): string {
  return `${kind} ${id}`;
}

/** Every JSON object in `json`. Iterative, because the server chooses the depth. */
export function* iterateObjects(json: unknown): Generator<Record<string, unknown>> {
  const stack = [json];
  while (stack.length > 0) {
    const value = stack.pop();
    if (typeof value !== "object" || value === null) continue;
    if (isObject(value)) yield value;
    for (const member of Object.values(value)) if (typeof member === "object") stack.push(member);
  }
}

/** The ids in fields such as `session_id`, at any depth. */
export function* iterateReferences(json: unknown): Generator<ObjectReference> {
  for (const object of iterateObjects(json)) {
    for (const field of Object.keys(object)) {
      const kind = KIND_BY_FIELD.get(field);
      const id = kind && object[field];
      if (kind && typeof id === "string" && id) yield { kind, id };
    }
  }
}
