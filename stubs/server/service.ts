import type { Services } from "./services.ts";

/** Base class. A service looks up the others in `services` on each call, so any method can be overridden. */
export abstract class Service {
  protected readonly services: Services;

  constructor(services: Services) {
    this.services = services;
  }

  /** Unix milliseconds. */
  protected getNowMs(): number {
    return Math.floor(this.services.options.clock.now());
  }

  /** Unix seconds. */
  protected getNowSeconds(): number {
    return Math.floor(this.getNowMs() / 1000);
  }
}
