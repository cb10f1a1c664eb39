/** The Idempotency-Key contract, for any endpoint that writes. */

import { type Exchange, expect, type RequestOptions, type TargetClient } from "../index.ts";

/** Returns request options with a new Idempotency-Key header. */
export function buildIdempotencyOptions(server: TargetClient): { headers: Record<string, string> } {
  return { headers: { "idempotency-key": server.createResourceName("key") } };
}

/** Returns a function that sends `body`, with optional `changes`, with the same new Idempotency-Key on every call. */
export function buildIdempotentSender<Body extends object>(
  server: TargetClient,
  method: string,
  path: string,
  body: Body,
): (changes?: Partial<Body>, options?: RequestOptions) => Promise<Exchange> {
  const requestOptions = buildIdempotencyOptions(server);
  return (changes, options) =>
    server.send({ method, path, json: { ...body, ...changes }, ...options, ...requestOptions });
}

/** Asserts that `repeat` has one of `statuses` (default: any 2xx) and the same `fields` (default: `id`) as `first`. */
export function expectReplay(
  repeat: Exchange,
  first: Exchange,
  { statuses, fields = ["id"] }: { statuses?: number[]; fields?: string[] } = {},
): void {
  if (statuses) expect(repeat).toHaveStatus(...statuses);
  else expect(repeat).toHaveSuccessStatus();
  for (const field of fields) expect(repeat).atField(field).toEqualSameField(first);
}
