import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import type { Coverage } from "./selection.ts";
import type { Detection, MutantRun } from "./worker.ts";

/** Several times the cost of a whole thorough run. CPU time, so that the machine's load kills no mutant. */
const MAX_RUN_CPU_MS = 60_000;
/** Ends a run that is idle for good. That is no kill. */
const MAX_RUN_WALL_MS = 600_000;
const CPU_POLL_INTERVAL_MS = 1_000;
const MAX_HEAP_MB = 1_024;

/** Sends runs to the worker thread, and replaces the thread after it hangs or crashes. */
export class WorkerClient {
  private readonly sources: Record<string, string>;
  private worker: Worker | undefined;

  constructor(sources: Record<string, string>) {
    this.sources = sources;
  }

  async recordCoverage(): Promise<Coverage> {
    const worker = await this.getWorker();
    worker.postMessage("coverage");
    const [coverage] = await once(worker, "message");
    // Recording wraps the probes, which would slow later runs.
    await this.close();
    return coverage;
  }

  async runMutants(run: MutantRun): Promise<Detection[]> {
    const worker = await this.getWorker();
    const controller = new AbortController();
    const { signal } = controller;
    worker.postMessage(run);
    const result = await Promise.race([
      once(worker, "message", { signal }).then(([detections]) => detections as Detection[]),
      waitForLimit(worker, signal),
    ]).catch((error: Error): Detection => ({ kind: "crash", source: error.name }));
    controller.abort();
    if (Array.isArray(result)) return result;
    await this.close();
    return [result];
  }

  async close(): Promise<void> {
    await this.worker?.terminate();
    this.worker = undefined;
  }

  private async getWorker(): Promise<Worker> {
    if (this.worker) return this.worker;
    const worker = new Worker(new URL("worker.ts", import.meta.url), {
      workerData: this.sources,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    });
    await once(worker, "online");
    this.worker = worker.on("error", () => {
      this.worker = undefined;
    });
    return worker;
  }
}

async function waitForLimit(worker: Worker, signal: AbortSignal): Promise<Detection> {
  const startUsage = await worker.cpuUsage();
  for (let wallMs = 0; wallMs < MAX_RUN_WALL_MS; wallMs += CPU_POLL_INTERVAL_MS) {
    await setTimeout(CPU_POLL_INTERVAL_MS, undefined, { signal });
    const { user, system } = await worker.cpuUsage(startUsage);
    if ((user + system) / 1_000 > MAX_RUN_CPU_MS) return { kind: "cpu-limit", source: `${MAX_RUN_CPU_MS} ms` };
  }
  return { kind: "wall-timeout", source: `${MAX_RUN_WALL_MS} ms` };
}
