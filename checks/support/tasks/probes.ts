import { defineProbe, type Exchange, encodePath, hasTerminalStatus } from "../index.ts";
import { hasOutput } from "../streaming/output.ts";

/** A minimal blocking task: string input, no options. Many probes depend on it, so it uses no optional feature. */
export const blockingTaskProbe = defineProbe({
  taskCount: 1,
  run: (server) => server.runTask(),
});

export const storedResponseProbe = defineProbe({
  reads: { task: blockingTaskProbe },
  async run(server, { task }) {
    const path = encodePath`/v1/responses/${task.id}`;
    const firstRead = await server.pollUntil(
      path,
      (read) => !read.ok || hasTerminalStatus(read) || !hasTerminalStatus(task),
    );
    // The output may be stored later than the status.
    const isOutputStored = (read: Exchange): boolean => !hasTerminalStatus(read) || hasOutput(read) || !hasOutput(task);
    return isOutputStored(firstRead) ? firstRead : server.pollUntil(path, isOutputStored);
  },
});
