import type { z } from "zod";

/** By default zod collects every issue, which takes gigabytes for a million malformed elements. */
export const STOP_AT_FIRST_ISSUE: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };
