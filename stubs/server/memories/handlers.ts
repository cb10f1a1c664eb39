import type { Context, Handler } from "hono";
import type { ZodType } from "zod";
import { type Env, parseJsonObject, readBytes } from "../http/context.ts";
import type { Operation } from "./access.ts";
import type { CachedResponse } from "./idempotency.ts";
import type { Actor, Memory } from "./model.ts";
import { parseMemoryRequest, REQUESTS, type Requests } from "./requests.ts";
import type { MemoryServices } from "./services.ts";

/** The argument of a route: the memory services and the request. */
export interface RouteContext extends MemoryServices {
  actor: Actor;
  getParam(name: string): string;
  /** Returns the memory in the path, after authorizing the caller for `operation` on it. */
  authorizeMemory(operation: Operation): Memory;
  /**
   * Parses the query string of a GET, or else the body. Call after `authorizeMemory`, so a hidden memory is always a
   * 404.
   */
  parseRequest<Name extends keyof Requests>(name: Name): Requests[Name];
}

export type RouteHandler = (context: RouteContext, c: Context<Env>) => object;

const REQUEST_SCHEMAS: { [Name in keyof Requests]: ZodType<Requests[Name]> } = REQUESTS;

export async function createRouteContext(c: Context<Env>): Promise<RouteContext> {
  const { memories } = c.env.services;
  const actor = memories.members.getHumanActor(c.var.caller);
  const body = await readBytes(c);
  const getParam = (name: string): string => c.req.param(name) ?? "";
  const getRawInput = (): unknown => {
    if (c.req.method === "GET") return c.req.query();
    return body.length === 0 ? {} : parseJsonObject(body);
  };
  return {
    ...memories,
    actor,
    getParam,
    authorizeMemory: (operation) => memories.access.authorizeOperation(actor, getParam("id"), operation),
    parseRequest: (name) => parseMemoryRequest(REQUEST_SCHEMAS[name], getRawInput()),
  };
}

export function createReadHandler(route: RouteHandler): Handler<Env> {
  return async (c) => Response.json(route(await createRouteContext(c), c));
}

/** A write honours `Idempotency-Key`, and returns 202 if it defers its work to a job. */
export function createWriteHandler(route: RouteHandler): Handler<Env> {
  return async (c) => {
    const context = await createRouteContext(c);
    const executeWrite = (): CachedResponse => {
      const result = route(context, c);
      return { status: "job" in result ? 202 : 200, json: JSON.stringify(result) };
    };
    const key = c.req.header("Idempotency-Key");
    const { status, json } = context.replays.executeOnce(
      context.actor,
      `${c.req.method} ${c.req.path}`,
      key,
      executeWrite,
    );
    return c.body(json, status, { "Content-Type": "application/json" });
  };
}
