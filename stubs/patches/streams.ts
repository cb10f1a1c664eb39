import type { Clock } from "../../src/common/clock.ts";
import { createStatefulPatch, interceptRequest, isStream, mutateSuccessResponse } from "./middleware.ts";
import { applyIf, composeMutations, type InterceptedRequest, type Json, type Mutation } from "./mutations.ts";
import type { ServerPatch } from "./patch-set.ts";
import { RESPONSE_ROUTES } from "./routes.ts";

export const TEXT_DELTA = "response.output_text.delta";

type StreamRewriter<In, Out> = (
  source: AsyncIterable<In>,
  context: { call: InterceptedRequest; clock: Clock },
) => AsyncIterable<Out>;

/** Rewrites a task's stream as text. Each frame of the source is one message or comment, with its blank line. */
export function rewriteSseFrames(rewrite: StreamRewriter<string, string | Uint8Array>): ServerPatch {
  return interceptRequest(RESPONSE_ROUTES.create, async ({ request, call, next, clock }) => {
    const response = await next(request);
    if (!response.body || !isStream(response)) return response;
    const source = response.body.getReader();
    const chunks = rewrite(readFrames(source), { call, clock })[Symbol.asyncIterator]();
    const body = new ReadableStream({
      async pull(controller) {
        const { done, value } = await chunks.next();
        if (done) controller.close();
        else controller.enqueue(Buffer.from(value));
      },
      cancel: () => source.cancel(),
    });
    return new Response(body, response);
  });
}

/** Drops, adds, delays or reorders a stream's events. `sequence_number` is reassigned, so it has no gaps. */
export function rewriteEvents(rewrite: StreamRewriter<Json, Json>): ServerPatch {
  return rewriteSseFrames(async function* (frames, context) {
    let sequenceNumber = 0;
    for await (const event of rewrite(parseEvents(frames), context))
      yield formatFrame({ ...event, sequence_number: sequenceNumber++ });
  });
}

export function dropEvents(shouldDrop: (event: Json) => unknown): ServerPatch {
  return rewriteEvents(async function* (events) {
    for await (const event of events) if (!shouldDrop(event)) yield event;
  });
}

/** After each event of `type`, inserts the event that `createEvent` returns, if any. */
export function insertEventAfter(type: string, createEvent: (event: Json) => Json): ServerPatch {
  return rewriteEvents(async function* (events) {
    for await (const event of events) yield* [event, event.type === type && createEvent(event)].filter(Boolean);
  });
}

/** Mutates the events of `type`. `*` matches all. */
export function mutateEvent(type: string, ...mutations: Mutation[]): ServerPatch {
  return rewriteSseFrames(async function* (frames, { call }) {
    for await (const frame of frames) {
      const message = { status: 200, headers: new Headers(), body: parseFrame(frame), call };
      const matchesEventType = message.body && (type === "*" || type === message.body.type);
      if (matchesEventType) composeMutations(...mutations)(message);
      yield matchesEventType ? formatFrame(message.body) : frame;
    }
  });
}

/** Mutates the response object wherever it is sent: as a body, or within an event. */
export function mutateResponseObject(...mutations: Mutation[]): ServerPatch {
  const mutateEventResponse: Mutation = (event) => {
    const response = { ...event, body: event.body.response };
    composeMutations(...mutations)(response);
    event.body.response = response.body;
  };
  return createStatefulPatch(() => [
    mutateSuccessResponse("*", applyIf({ object: "response" }, ...mutations)),
    mutateEvent(
      "*",
      applyIf(({ body }) => body.response, mutateEventResponse),
    ),
  ]);
}

export function formatFrame(event: Json): string {
  return `data: ${JSON.stringify(event)}\n\n`;
}

/** Undefined for a comment. */
export function parseFrame(frame: string): Json {
  const data = /^data: (\{[^\n]*)/m.exec(frame)?.[1];
  return data && JSON.parse(data);
}

async function* parseEvents(frames: AsyncIterable<string>): AsyncIterable<Json> {
  for await (const frame of frames) {
    const event = parseFrame(frame);
    if (event) yield event;
  }
}

async function* readFrames(source: ReadableStreamDefaultReader<Uint8Array>): AsyncIterable<string> {
  const decoder = new TextDecoder();
  let bufferedText = "";
  for (let chunk = await source.read(); !chunk.done; chunk = await source.read()) {
    const parts = (bufferedText + decoder.decode(chunk.value, { stream: true })).split("\n\n");
    bufferedText = parts.pop() ?? "";
    yield* parts.map((part) => `${part}\n\n`);
  }
  if (bufferedText) yield bufferedText;
}

/** Mutates the status and the headers of the HTTP response to a streamed task. */
export function mutateStreamResponse(...mutations: Mutation[]): ServerPatch {
  return mutateSuccessResponse(
    RESPONSE_ROUTES.create,
    applyIf(({ call }) => call.body?.stream, ...mutations),
  );
}
