import { z } from "zod";
import type { Caller } from "../access/auth.ts";
import { ApiError, buildHarnessError, createInvalidInputError } from "../errors.ts";
import { type JsonObject, parseInput } from "../json.ts";
import { Service } from "../service.ts";
import type { TaskRequest } from "./requests.ts";
import type { Task } from "./types.ts";

const ResumeItem = z.object({ note: z.string().optional() });

/** A turn that the server interrupted continues only when a client sends a `resume` item. */
export class ResumeService extends Service {
  interruptTask(task: Task): void {
    if (task.ended.signal.aborted) return;
    task.session.interrupted = task;
    this.services.runner.finishTask(task, {
      status: "failed",
      error: buildHarnessError(
        "harness_error",
        "The server interrupted the turn; its files were kept, and a resume may repeat its last step.",
        { reason: "interrupted", workspace: "kept", effects_may_repeat: true },
      ),
    });
  }

  parseResume(caller: Caller, request: TaskRequest, items: JsonObject[]): { note?: string } | undefined {
    const item = items.find(({ type }) => type === "resume");
    if (!item) return undefined;
    if (!caller.hasCapability("resume")) throw createInvalidInputError("This server does not resume turns.", "input");
    if (items.length > 1) throw createInvalidInputError("A resume must be the only input item.", "input");
    if (!request.previous_response_id) {
      throw createInvalidInputError("A resume needs previous_response_id.", "previous_response_id");
    }
    return parseInput(ResumeItem, item, ["input", 0]);
  }

  admitResume(task: Task): void {
    const { prompt, results } = this.requireInterruptedTask(task).progress;
    task.guidance.push("The previous turn was cut off. Its files were kept, so carry on from there.");
    task.progress = { prompt: `${prompt}\n${task.input.text}`, results: new Map(results) };
  }

  requireInterruptedTask({ session: { interrupted }, turn }: Task): Task {
    if (interrupted?.turn.id === turn.previousId) return interrupted;
    throw new ApiError(409, "resume_not_pending", "That response is not waiting to be resumed.", {
      param: "previous_response_id",
    });
  }

  /** An accepted task either resumes the interrupted turn or discards it. */
  clearInterruptedTask(task: Task): void {
    task.session.interrupted = undefined;
  }
}
