import { getErrorType } from "../../src/protocol/error-codes.ts";

// biome-ignore lint/suspicious/noExplicitAny: a defect edits JSON whose shape the reference server fixes.
export type Json = any;

/** The request being served, as the client sent it. */
export interface InterceptedRequest {
  /** Its row in the endpoint table, such as `GET /v1/responses/{response_id}`. */
  route: string | undefined;
  method: string;
  url: URL;
  headers: Headers;
  body: Json;
  bodyByteCount: number;
}

/** What a mutation edits in place: an HTTP response, a request, an event, or a response object within one of these. */
export interface MutableMessage {
  status: number;
  headers: Headers;
  /** Parsed if it is JSON, and otherwise bytes. A string is sent as it is. */
  body: Json;
  call: InterceptedRequest;
}

export type Mutation = (message: MutableMessage) => void;

/**
 * Calls `action` for each field at a dotted path. `*` matches every element or member; a missing path matches nothing.
 */
function visitPath(value: Json, [key = "", ...rest]: string[], action: (parent: Json, key: string) => void): void {
  if (typeof value !== "object" || value === null) return;
  for (const childKey of key === "*" ? Object.keys(value) : [key]) {
    if (rest.length > 0) visitPath(value[childKey], rest, action);
    else action(value, childKey);
  }
}

function createPathMutation(
  path: string,
  action: (parent: Json, key: string, message: MutableMessage) => void,
): Mutation {
  return (message) =>
    visitPath(message, ["body", ...(path ? path.split(".") : [])], (parent, key) => action(parent, key, message));
}

export function deleteField(path: string): Mutation {
  return createPathMutation(path, (parent, key) => delete parent[key]);
}

/** Sets or adds a field. The empty path is the whole body. */
export function setField(path: string, value: unknown): Mutation {
  return createPathMutation(path, (parent, key) => {
    parent[key] = structuredClone(value);
  });
}

/** Replaces an existing field with the result of `transform`. */
export function updateField(path: string, transform: (value: Json, message: MutableMessage) => unknown): Mutation {
  return createPathMutation(path, (parent, key, message) => {
    if (parent[key] !== undefined) parent[key] = transform(parent[key], message);
  });
}

/** A string becomes a number, and anything else but null its JSON text. */
export function changeFieldType(path: string): Mutation {
  return updateField(path, (value) =>
    value === null ? null : typeof value === "string" ? value.length : JSON.stringify(value),
  );
}

export function renameField(path: string, name: string): Mutation {
  return createPathMutation(path, (parent, key) => {
    parent[name] = parent[key];
    delete parent[key];
  });
}

export function reverseList(path: string): Mutation {
  return updateField(path, (list) => list.toReversed());
}

export function filterList(path: string, predicate: (item: Json, index: number) => unknown): Mutation {
  return updateField(path, (list) => list.filter(predicate));
}

/** Keeps a slice of a list or a string. */
export function sliceField(path: string, start: number, end?: number): Mutation {
  return updateField(path, (value) => value.slice(start, end));
}

export function setStatus(code: number): Mutation {
  return (message) => {
    message.status = code;
  };
}

/** Null removes the header. */
export function setHeader(name: string, value: string | null): Mutation {
  return ({ headers }) => (value === null ? headers.delete(name) : headers.set(name, value));
}

/** Replaces the HTTP response with a well-formed error response. */
export function replaceWithError(code: number, errorCode: string): Mutation {
  const type = getErrorType(code) ?? "invalid_request_error";
  const body = {
    error: { type, code: errorCode, message: "The request was not carried out.", param: null, detail: null },
  };
  return composeMutations(
    setStatus(code),
    setHeader("content-type", "application/json; charset=utf-8"),
    setField("", body),
  );
}

/** `condition` is a predicate, or fields that the body must have: `applyIf({ status: "cancelled" }, ...)`. */
export function applyIf(
  condition: ((message: MutableMessage) => unknown) | Record<string, unknown>,
  ...mutations: Mutation[]
): Mutation {
  const matchesCondition = (message: MutableMessage): unknown =>
    typeof condition === "function"
      ? condition(message)
      : Object.entries(condition).every(([key, value]) => message.body?.[key] === value);
  return (message) => matchesCondition(message) && composeMutations(...mutations)(message);
}

export function composeMutations(...mutations: Mutation[]): Mutation {
  return (message) => {
    for (const mutate of mutations) mutate(message);
  };
}
