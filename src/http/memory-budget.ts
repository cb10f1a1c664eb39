import { countJsonValues, parseJson } from "../common/json.ts";
import { createLimitError, LIMITS } from "../common/limits.ts";

/** The approximate V8 heap size of a string character and of a parsed value. */
const CHARACTER_BYTES = 2;
const VALUE_BYTES = 64;
/** An HTTP response up to this size is exempt from the run's limit, so that the run can continue and clean up. */
const MAX_EXEMPT_BYTES = 16 * 1024;

/** The memory used by recorded HTTP responses: raw bytes, and parsed JSON on the heap. */
export interface MemoryUsage {
  raw: number;
  parsed: number;
}

const MAX_RUN_USAGE: MemoryUsage = { raw: LIMITS.runBytes, parsed: LIMITS.runJsonBytes };

/** One HTTP response's share of the run's memory limit, which prevents their sum from exhausting the heap. */
export class MemoryBudget {
  private readonly runUsage: MemoryUsage;
  private readonly exchangeUsage: MemoryUsage = { raw: 0, parsed: 0 };

  constructor(runUsage: MemoryUsage) {
    this.runUsage = runUsage;
  }

  retainBytes(bytes: Uint8Array): Uint8Array {
    this.reserveBytes("raw", bytes.length);
    return bytes;
  }

  /** Estimates the parsed size first: a few megabytes of `{},` would exhaust the heap. */
  parseWithinBudget(text: string): unknown {
    const valueCount = countJsonValues(text);
    if (valueCount > LIMITS.jsonValues) throw createLimitError("the JSON", LIMITS.jsonValues, "values");
    this.reserveBytes("parsed", text.length * CHARACTER_BYTES + valueCount * VALUE_BYTES);
    return parseJson(text);
  }

  /** For a discarded HTTP response. */
  releaseAll(): void {
    this.reserveBytes("raw", -this.exchangeUsage.raw);
    this.reserveBytes("parsed", -this.exchangeUsage.parsed);
  }

  private reserveBytes(kind: keyof MemoryUsage, bytes: number): void {
    this.exchangeUsage[kind] += bytes;
    this.runUsage[kind] += bytes;
    if (this.runUsage[kind] > MAX_RUN_USAGE[kind] && this.exchangeUsage[kind] > MAX_EXEMPT_BYTES) {
      throw createLimitError("the memory used by this run's HTTP responses", MAX_RUN_USAGE[kind], "bytes");
    }
  }
}
