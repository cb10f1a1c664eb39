import type { Exchange } from "./index.ts";

/** Sends each of `requests` until one is accepted: it demonstrates the failure, and further tasks would be billed. */
export async function sendUntilAccepted<Request>(
  requests: readonly Request[],
  send: (request: Request) => Promise<Exchange>,
): Promise<Exchange[]> {
  const exchanges: Exchange[] = [];
  for (const request of requests) {
    if (exchanges.at(-1)?.ok) break;
    exchanges.push(await send(request));
  }
  return exchanges;
}
