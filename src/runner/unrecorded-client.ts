import type { LedgerEntry } from "../driver/ownership.ts";
import type { OwnershipProver } from "../driver/ownership-prover.ts";
import type { Client } from "../http/client.ts";
import type { SecretRedactor } from "../http/secrets.ts";
import { recordShareSecrets } from "../http/served-secrets.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { planRemoval } from "./cleanup/removal-plan.ts";
import { removeResources } from "./cleanup/remove-resources.ts";

/**
 * Calls `callback` with a copy of `client` that has its own exchange log, then deletes the objects that it created.
 * The run's ledger still records them, so the run's cleanup retries and reports any that remain.
 */
export async function withUnrecordedClient<T>(
  client: Client,
  runProver: OwnershipProver,
  secrets: SecretRedactor,
  callback: (client: Client) => Promise<T>,
): Promise<T> {
  const exchanges: Exchange[] = [];
  const settings = {
    exchanges,
    memoryUsage: { raw: 0, parsed: 0 },
    onExchange(exchange: Exchange): void {
      runProver.ledger.recordExchange(exchange);
      // The message of a network error may contain a link.
      recordShareSecrets(exchange, secrets);
    },
  };
  const result = await callback(client.withSettings(settings));
  const requests = new Set(exchanges.map(({ request }) => request));
  const isCreatedByCallback = ({ request }: LedgerEntry): boolean => !!request && requests.has(request);
  const prover = runProver.withClient(runProver.client.withSettings(settings));
  const { removable } = await planRemoval(prover, isCreatedByCallback, false);
  await removeResources(prover.client, removable);
  return result;
}
