import type { Clock } from "../common/clock.ts";
import { createDocumentParser, StreamParser } from "../traffic/body-parser.ts";
import type { Exchange, StreamEvent } from "../traffic/exchange.ts";
import type { MemoryBudget } from "./memory-budget.ts";

export async function readBody(
  exchange: Exchange,
  body: AsyncIterable<Uint8Array>,
  memoryBudget: MemoryBudget,
): Promise<void> {
  const parser = createDocumentParser(exchange, (text) => memoryBudget.parseWithinBudget(text));
  for await (const chunk of body) {
    parser.write(chunk, exchange.headersReceivedAt);
    memoryBudget.retainBytes(chunk);
  }
  parser.end();
}

export async function readStream(
  exchange: Exchange,
  body: AsyncIterable<Uint8Array>,
  memoryBudget: MemoryBudget,
  clock: Clock,
  onEvent: (event: StreamEvent) => void,
): Promise<void> {
  const parser = new StreamParser(exchange, (text) => memoryBudget.parseWithinBudget(text), onEvent);
  try {
    for await (const chunk of body) parser.write(chunk, clock.now());
  } catch (error) {
    parser.abort();
    throw error;
  }
  parser.end();
}
