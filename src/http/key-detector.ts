import { randomBytes } from "node:crypto";
import type { Exchange, SentRequest } from "../traffic/exchange.ts";
import type { Attribution, ControlRequests } from "./attribution.ts";
import { isKeyRejection } from "./gateway-detection.ts";
import type { ApiRequest } from "./request.ts";

const KEY_FLAGS = { first: "--api-key", second: "--second-api-key" };

/** A server may reject a harness as `insufficient_scope` for its content, such as a plugin that runs a command. */
const CONTENT_POLICY_ROUTES = ["POST /v1/harnesses", "PUT /v1/harnesses/{harness_id}"];

/** Determines whether a 401 or 403 is due to the user's key: it has expired, or it lacks the scope for the route. */
export async function attributeKeyRejection(
  exchange: Exchange,
  controls: ControlRequests,
  exchanges: readonly Exchange[],
): Promise<Attribution | undefined> {
  const { credential: key, isLink } = exchange.request;
  if (isLink || !isKeyRejection(exchange) || (key !== "first" && key !== "second")) return undefined;
  const flag = KEY_FLAGS[key];
  // Discovery has shown that this read accepts the key.
  const controlExchange = await controls.sendControl({ method: "GET", path: "/v1/harnesses", key });
  if (isKeyRejection(controlExchange)) {
    const message = `the server no longer accepts ${flag} (${formatRejection(controlExchange)}). Use a key that stays valid for the whole run`;
    return { kind: "key_rejected", message };
  }
  if (exchange.status === 401) {
    const repeatExchange = await controls.resendRequest(exchange);
    if (!repeatExchange) return undefined;
    repeatExchange.isTruncated = repeatExchange.status === 401;
    const message = `the server rejected ${flag} (${formatRejection(exchange)}), then accepted it for the same request. Check the key's issuer, and run again`;
    return repeatExchange.isTruncated ? undefined : { kind: "key_rejected", message, replacement: repeatExchange };
  }
  if (exchange.errorCode !== "insufficient_scope" || !(await lacksRouteScope(exchange, controls, exchanges))) {
    return undefined;
  }
  const message = `${flag} lacks the scope for this request (403 insufficient_scope). Use a key with that scope, or deselect its checks with --class or --skip`;
  return { kind: "key_scope", message };
}

/** False where the 403 may be about the object or the content, which a check evaluates. */
async function lacksRouteScope(
  exchange: Exchange,
  controls: ControlRequests,
  exchanges: readonly Exchange[],
): Promise<boolean> {
  const { route, request } = exchange;
  if (!route) return request.credential === "first";
  const isRead = request.method === "GET";
  const isRejected = async (control: ApiRequest): Promise<boolean> =>
    (await controls.sendControl(control)).errorCode === "insufficient_scope";
  // The second key names the first key's objects on purpose, and a 403 for only those breaks a requirement.
  if (request.credential === "second") {
    return (isRead && !route.includes("{")) || isRejected({ ...buildUnknownIdRequest(route, request), key: "second" });
  }
  const earlierSuccess = exchanges.findLast(
    (earlier) =>
      earlier.ok && !earlier.isTruncated && earlier.route === route && earlier.request.credential === "first",
  );
  if (!earlierSuccess) return true;
  if (isRead) return isRejected({ method: "GET", path: earlierSuccess.request.path });
  return !CONTENT_POLICY_ROUTES.includes(route) || isRejected(buildUnknownIdRequest(route, request));
}

/** A request that needs the same scope but can change nothing: on an id that no object has, and a DELETE for a create. */
function buildUnknownIdRequest(route: string, { method, path }: SentRequest): ApiRequest {
  const randomId = randomBytes(16).toString("hex");
  const parameterIndex = route.split("/").findIndex((segment) => segment.startsWith("{"));
  const segments = path.split("/");
  if (parameterIndex < 0) return { method: "DELETE", path: `/v1/${route.split("/")[2]}/${randomId}` };
  const idPrefix = /^[a-z]+_/.exec(segments[parameterIndex] ?? "")?.[0] ?? "";
  const json = method === "POST" || method === "PUT" ? {} : undefined;
  return { method, path: segments.with(parameterIndex, idPrefix + randomId).join("/"), json };
}

function formatRejection({ status, errorCode }: Exchange): string {
  return errorCode ? `${status} ${errorCode}` : `${status}`;
}
