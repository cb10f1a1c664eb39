import { z } from "zod";
import type { Caller } from "../access/auth.ts";
import { createInvalidInputError } from "../errors.ts";
import { type JsonObject, parseInput } from "../json.ts";
import { Service } from "../service.ts";

const countSchema = z.int().nonnegative().nullish();

const SupportedFieldsSchema = z.object({
  input: z.union([z.string(), z.array(z.looseObject({}))], { error: "expected a string or an array of objects" }),
  model: z.string().nullish(),
  metadata: z.looseObject({ harness_id: z.string().nullish() }).nullish(),
  stream: z.boolean().nullish(),
  background: z.boolean().nullish(),
  previous_response_id: z.string().nullish(),
  instructions: z.string().nullish(),
  store: z.boolean().nullish(),
  max_step: countSchema,
  timeout_seconds: countSchema,
});

/** Checked for its type, and then reported as ignored: a script has no tokens to cap. */
const IgnoredFieldsSchema = z.object({ max_output_tokens: countSchema });

const BranchFieldSchema = z.object({ branch: z.boolean().nullish() });

export type TaskRequest = z.infer<typeof SupportedFieldsSchema> &
  z.infer<typeof BranchFieldSchema> & { ignoredFields: string[] };

/** Reads the body of `POST /v1/responses`. */
export class TaskRequestService extends Service {
  parseRequest(caller: Caller, body: JsonObject): TaskRequest {
    parseInput(IgnoredFieldsSchema, body);
    const request: TaskRequest = {
      ...parseInput(SupportedFieldsSchema, body),
      ...(caller.hasCapability("session_branching") && parseInput(BranchFieldSchema, body)),
      ignoredFields: this.listIgnoredFields(caller, body),
    };
    this.requireCapabilities(caller, request);
    this.requireBranchPoint(request);
    return request;
  }

  supportsField(caller: Caller, field: string): boolean {
    return field === "branch"
      ? caller.hasCapability("session_branching")
      : Object.hasOwn(SupportedFieldsSchema.shape, field);
  }

  listIgnoredFields(caller: Caller, body: JsonObject): string[] {
    return Object.keys(body).filter((field) => !this.supportsField(caller, field));
  }

  requireCapabilities(caller: Caller, request: TaskRequest): void {
    if (request.stream && !caller.hasCapability("streaming"))
      throw createInvalidInputError("This server does not stream.", "stream");
    if (request.previous_response_id && !caller.hasCapability("sessions")) {
      throw createInvalidInputError("This server does not continue sessions.", "previous_response_id");
    }
  }

  requireBranchPoint(request: TaskRequest): void {
    if (request.branch && !request.previous_response_id) {
      throw createInvalidInputError("A branch needs previous_response_id.", "branch");
    }
  }
}
