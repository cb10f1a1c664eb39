import pLimit from "p-limit";
import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { overrideOptions, patchServices } from "../../stubs/patches/index.ts";

// In simulated time, where a task can wait for longer than its timeout at no cost.
test("a server that silently queues tasks with a concurrency of 2 fails no check", async () => {
  const waits = [];
  const queue = patchServices(({ runner, tasks }, clock) => {
    const [start, limitConcurrency] = [runner.startTask.bind(runner), pLimit(2)];
    runner.startTask = (task) => {
      const enqueuedAt = clock.now();
      runner.running.add(task);
      task.session.running = task;
      void limitConcurrency(() => {
        if (task.ended.signal.aborted) return;
        task.startedAt = clock.now();
        waits.push(task.startedAt - enqueuedAt);
        start(task);
        return tasks.waitForTask(task);
      });
    };
  });
  const report = await runAgainstReferenceServer(CHECKS, [overrideOptions({ taskMs: 20_000 }), queue], {
    class: "core",
    taskTimeout: 45,
  });
  expect(Math.max(...waits)).toBeGreaterThan(45_000);
  expect(report.summary).toMatchObject({ fail: 0, error: 0 });
  expect(report.problems).toEqual([]);
});
