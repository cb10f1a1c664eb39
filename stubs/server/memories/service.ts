import { Service } from "../service.ts";
import type { MemoryServices } from "./services.ts";

export abstract class MemoryService extends Service {
  /** The other services of this chapter. */
  protected get memoryServices(): MemoryServices {
    return this.services.memories;
  }
}
