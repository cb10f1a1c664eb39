import { app } from "./http/app.ts";
import { resolveOptions, type ServerOptions } from "./options.ts";
import { Services } from "./services.ts";

export interface ReferenceServer {
  fetch(request: Request): Promise<Response>;
  /** The server's state and behaviour. Overriding a method affects all later requests. */
  services: Services;
  /** Stops running tasks and timers. */
  close(): Promise<void>;
}

/** A UHP server that keeps everything in memory and runs a scripted agent. */
export function createServer(options: Partial<ServerOptions> = {}): ReferenceServer {
  const services = new Services(resolveOptions(options));
  return {
    services,
    fetch: async (request) => app.fetch(request, { services }),
    async close() {
      for (const task of services.runner.running) services.resumes.interruptTask(task);
      await Promise.all(services.extensions.map((extension) => extension.close?.()));
    },
  };
}
