import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import type { SelfTestResult } from "./proof.ts";

/** Set in the environment of a forked worker, which runs the trials that its parent assigns. */
const WORKER_ENV_VARIABLE = "UHP_PROVE_WORKER";
const TRIALS_PER_PROCESS = 100;

type Trial = () => Promise<SelfTestResult>;

export function isWorker(): boolean {
  return Boolean(process.env[WORKER_ENV_VARIABLE]);
}

/** Distributes `trials` over this process and forked workers. A worker has the same argv, so plans the same trials. */
export async function runTrials(
  trials: Trial[],
  onResult: (result: SelfTestResult, finishedCount: number) => Promise<void>,
  jobs: number = getDefaultJobCount(trials),
): Promise<SelfTestResult[]> {
  const trialResults: SelfTestResult[] = [];
  let finishedCount = 0;
  const recordResult = (index: number, result: SelfTestResult): Promise<void> => {
    trialResults[index] = result;
    return onResult(result, ++finishedCount);
  };
  const queue = trials.entries();
  const runInProcess = async (): Promise<void> => {
    for (const [index, trial] of queue) await recordResult(index, await trial());
  };
  const runInWorker = async (): Promise<void> => {
    const worker = fork(process.argv[1] as string, process.argv.slice(2), {
      env: { ...process.env, [WORKER_ENV_VARIABLE]: "1" },
    });
    const workerExit = once(worker, "exit").then(() => Promise.reject(new Error("a worker of prove died")));
    const receiveResult = async (): Promise<SelfTestResult> =>
      (await Promise.race([once(worker, "message"), workerExit]))[0];
    await receiveResult();
    for (const [index] of queue) {
      worker.send(index);
      await recordResult(index, await receiveResult());
    }
    worker.kill();
  };
  await Promise.all([runInProcess(), ...Array.from({ length: jobs - 1 }, runInWorker)]);
  return trialResults;
}

/** Worker loop: replies to each trial index from the parent with that trial's result. */
export function serveTrials(trials: Trial[]): void {
  process.on("message", async (index: number) => process.send?.(await trials[index]?.()));
  process.send?.("ready");
}

function getDefaultJobCount(trials: Trial[]): number {
  return Math.min(availableParallelism(), Math.ceil(trials.length / TRIALS_PER_PROCESS));
}
