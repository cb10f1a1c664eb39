import { TIMEOUTS_MS } from "../../common/limits.ts";
import type { Client } from "../../http/client.ts";
import { detectLoginPage } from "../../http/gateway-detection.ts";
import type { ApiRequest } from "../../http/request.ts";
import type { Exchange } from "../../traffic/exchange.ts";

/** AG-UI event names, or the fields that its endpoints report as missing from a request. */
const AG_UI_PATTERN = /\b(RUN_STARTED|RUN_ERROR|TEXT_MESSAGE_CONTENT|RunAgentInput)\b|"thread_?id"/i;

/** Describes what GET /v1/uhp returned instead of a discovery document, and the fix. */
export async function explainNoDiscovery(exchange: Exchange, client: Client): Promise<string> {
  const loginMessage = detectLoginPage(exchange);
  if (loginMessage) return `${loginMessage}.`;
  const { status, headers } = exchange;
  if (headers.location) return `it redirects to ${headers.location}. Set --url to the final URL.`;
  if (/^basic/i.test(headers["www-authenticate"] ?? "")) {
    return "a gateway requires HTTP Basic credentials. Credentials in --url are not sent, because UHP uses the Authorization header for its API key. Configure the gateway to forward bearer tokens.";
  }
  const shortTimeoutClient = client.withSettings({ requestTimeoutMs: TIMEOUTS_MS.minReducedRequest });
  const trySend = (request: ApiRequest): Promise<Exchange | undefined> =>
    shortTimeoutClient.send({ ...request, retry: false }).catch(() => undefined);
  const [models, root] = await Promise.all([
    trySend({ method: "GET", path: "/v1/models" }),
    // An AG-UI endpoint is detectable only by a POST. This one has no key and no input, so it starts nothing.
    trySend({ method: "POST", path: "", key: "none", json: {} }),
  ]);
  if ([exchange, root].some((candidate) => AG_UI_PATTERN.test(candidate?.text ?? ""))) {
    return "it is an AG-UI endpoint, which is another protocol. Point --url at a UHP server.";
  }
  if (models?.getField("object").value === "list" || models?.errorCode === "invalid_api_key") {
    return "it is an OpenAI-style API with no UHP discovery. A UHP server also serves GET /v1/uhp.";
  }
  return `GET /v1/uhp returned ${status} with no discovery document. Check --url; it may need a path prefix, such as /api/harness.`;
}
