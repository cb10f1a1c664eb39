/** Finds out whether the server reads `metadata.memory`, before a task on a user's harness relies on that field. */
import { encodePath } from "../common/address.ts";
import { createUnknownId } from "../common/unknown-id.ts";
import type { ApiRequest } from "../http/request.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { ApiKeyName } from "./ownership.ts";
import type { OwnershipProver } from "./ownership-prover.ts";
import { generateName } from "./run-tag.ts";
import type { Target } from "./target.ts";
import { buildTaskRequest } from "./task-request.ts";

type SendTask = (request: ApiRequest) => Promise<Exchange>;

export class MemoryFieldTest {
  private readonly target: Target;
  private readonly prover: OwnershipProver;
  private result: Promise<boolean | undefined> = Promise.resolve(undefined);

  constructor(target: Target, prover: OwnershipProver) {
    this.target = target;
    this.prover = prover;
  }

  /** Runs the test once, under the caller's task reservation. If its request fails, the next caller repeats it. */
  isFieldIgnored(key: ApiKeyName, send: SendTask): Promise<boolean> {
    const attempt = this.result.then((isIgnored) => isIgnored ?? this.sendUnknownMemory(key, send));
    this.result = attempt.catch(() => undefined);
    return attempt;
  }

  /**
   * Names an unknown memory in a task on a new harness, which a conformant server rejects before the task starts.
   * Returns whether the task was accepted. False if the server creates no harness without a default memory.
   */
  private async sendUnknownMemory(key: ApiKeyName, send: SendTask): Promise<boolean> {
    const { prover, target } = this;
    await prover.takeBaseline("harness", key);
    const json = {
      name: generateName(target.runTag, "memory-field"),
      base: target.harness?.object.getField("base").string,
    };
    const { request } = await prover.client.send({ method: "POST", path: "/v1/harnesses", json, key });
    const harness = prover.ledger.findCreatedBy(request);
    if (!harness || !(await prover.proveOwnership(harness))) return false;
    const path = encodePath`/v1/harnesses/${harness.id}`;
    const settings = await prover.tryRead(`${path}/memories`, key);
    if (settings?.ok && !settings.getField("default_memory_id").string) {
      const metadata = { harness_id: harness.id, memory: createUnknownId("mem_") };
      // The run's cleanup deletes the harness after the session of an accepted task.
      if ((await send(buildTaskRequest(target, { metadata }, { key }))).ok) return true;
    }
    await prover.client.send({ method: "DELETE", path, key });
    return false;
  }
}
