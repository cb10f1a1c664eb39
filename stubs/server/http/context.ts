import type { Context, MiddlewareHandler } from "hono";
import type { Capability } from "../../../src/protocol/capabilities.ts";
import type { Version } from "../../../src/protocol/versions.ts";
import type { Caller } from "../access/auth.ts";
import { createInvalidInputError, createRouteNotFoundError } from "../errors.ts";
import { type JsonObject, JsonObjectSchema, parseInput } from "../json.ts";
import type { Services } from "../services.ts";

/** One app serves every server in the process: each request brings its server's services. */
export interface Env {
  Bindings: { services: Services };
  Variables: { version: Version; caller: Caller };
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Without the capability, the route does not exist. */
export function requireCapability(capability: Capability): MiddlewareHandler<Env> {
  return (c, next) => {
    if (!c.var.caller.hasCapability(capability)) throw createRouteNotFoundError();
    return next();
  };
}

/** Reads the body, and throws 413 as soon as it exceeds the size limit. */
export async function readBytes(c: Context<Env>): Promise<Buffer> {
  const { limits } = c.env.services;
  limits.requireBodyWithinLimit(Number(c.req.header("Content-Length") ?? 0));
  const chunks: Uint8Array[] = [];
  let length = 0;
  // Cancelling the body would close the connection before the error response is sent.
  for await (const chunk of c.req.raw.body?.values({ preventCancel: true }) ?? []) {
    length += chunk.length;
    limits.requireBodyWithinLimit(length);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Reads a body that is a JSON object. Returns `defaultBody`, if given, for an empty body. */
export async function readJson(c: Context<Env>, defaultBody?: JsonObject): Promise<JsonObject> {
  const bytes = await readBytes(c);
  return bytes.length === 0 && defaultBody ? defaultBody : parseJsonObject(bytes);
}

export function parseJsonObject(bytes: Uint8Array): JsonObject {
  return parseInput(JsonObjectSchema, decodeJson(bytes));
}

function decodeJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(utf8.decode(bytes));
  } catch {
    throw createInvalidInputError("The request body is not valid JSON in UTF-8.");
  }
}
