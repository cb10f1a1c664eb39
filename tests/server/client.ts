import { onTestFinished } from "vitest";
import { formatPrompt, type Step } from "../../src/common/prompt.ts";
import { SimulatedClock } from "../../src/prove/simulated-clock.ts";
import { createServer } from "../../stubs/server/index.ts";
import { DEFAULT_API_KEY, DEFAULT_SECOND_API_KEY } from "../../stubs/server/options.ts";

export const SLOW_COUNT_STEP: Step = { do: "countSlowly", to: "100" };
export const SECOND_KEY_HEADERS = { Authorization: `Bearer ${DEFAULT_SECOND_API_KEY}` };

/** A reference server on simulated time, closed when the test ends, and the means to call it. */
export function startTestServer(options = {}) {
  const clock = new SimulatedClock();
  const server = createServer({ clock, ...options });
  onTestFinished(() => server.close());

  function sendRequest(route, body?, headers = {}) {
    const [method, path] = route.split(" ");
    const isRaw =
      body === undefined || typeof body === "string" || body instanceof FormData || body instanceof Uint8Array;
    return server.fetch(
      new Request(new URL(path, "http://server.test"), {
        method,
        headers: { Authorization: `Bearer ${DEFAULT_API_KEY}`, ...headers },
        body: isRaw ? body : JSON.stringify(body),
      }),
    );
  }

  async function call(route, body?, headers?) {
    const response = await sendRequest(route, body, headers);
    return { status: response.status, headers: response.headers, body: await response.json() };
  }

  /** Returns the HTTP status and error code, as in "404 response_not_found". */
  async function requestError(route, body?, headers?) {
    const httpResponse = await call(route, body, headers);
    return `${httpResponse.status} ${httpResponse.body.error?.code}`;
  }

  async function run(steps: Step[], fields = {}, headers?) {
    return (await call("POST /v1/responses", { input: formatPrompt(...steps), ...fields }, headers)).body;
  }

  return { clock, services: server.services, sendRequest, call, requestError, run };
}

export function getOutputText(response) {
  return response.output.findLast((item) => item.type === "message")?.content[0].text;
}

export function parseSseEvents(stream) {
  return [...stream.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
}
