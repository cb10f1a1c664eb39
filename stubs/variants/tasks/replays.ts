import {
  createStatefulPatch,
  defineVariant,
  formatFrame,
  interceptRequest,
  type Json,
  type ServerPatch,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

/** For a repeated streaming request, waits for the first to end and returns `formatReplay` of its result. */
function overrideStreamReplay(formatReplay: (result: Response) => Response | Promise<Response>): ServerPatch {
  return createStatefulPatch(() => {
    const keys = new Set<string>();
    return interceptRequest(RESPONSE_ROUTES.create, async ({ request, call: { url, headers, body }, next }) => {
      const key = headers.get("idempotency-key");
      if (!key || !body?.stream) return next(request);
      if (!keys.has(key)) {
        keys.add(key);
        return next(request);
      }
      const result = await next(
        new Request(url, { method: "POST", headers, body: JSON.stringify({ ...body, stream: false }) }),
      );
      return result.ok ? formatReplay(result) : result;
    });
  });
}

async function formatAsTwoEvents(result: Response): Promise<Response> {
  const response: Json = await result.json();
  const frames = [
    formatFrame({ type: "response.created", sequence_number: 0, response: { id: response.id, status: "in_progress" } }),
    formatFrame({ type: `response.${response.status}`, sequence_number: 1, response }),
  ];
  const headers = {
    ...Object.fromEntries(result.headers),
    "content-type": "text/event-stream",
    "cache-control": "no-cache",
  };
  return new Response(frames.join(""), { headers });
}

export default [
  defineVariant(
    "streamed-repeat-is-one-object",
    overrideStreamReplay((result) => result),
  ),
  defineVariant("streamed-repeat-is-two-events", overrideStreamReplay(formatAsTwoEvents)),
];
