import { generateId } from "../../../fixture/ids.ts";
import { Service } from "../service.ts";
import { buildMessageItem } from "../tasks/output.ts";
import type { Message, Task } from "../tasks/types.ts";

const MAX_MESSAGE_COUNT = 200;
const MAX_CHARACTER_COUNT = 1_000_000;

/** Imports the earlier messages in a first task's `input` as the initial turns of its session. */
export class InputHistoryService extends Service {
  shouldImportHistory(task: Task): boolean {
    return (
      task.caller.hasCapability("input_history") &&
      task.turn.previousId === null &&
      this.isWithinLimits(task.input.priorMessages)
    );
  }

  /** If a limit is exceeded, nothing is imported but the task still runs. */
  isWithinLimits(messages: Message[]): boolean {
    const characterCount = messages.reduce((sum, message) => sum + message.text.length, 0);
    return messages.length <= MAX_MESSAGE_COUNT && characterCount <= MAX_CHARACTER_COUNT;
  }

  /** Each user message opens a turn, and the assistant messages that follow are its output. */
  importHistory({ session, input, turn: { model } }: Task): void {
    for (const { role, text, item } of input.priorMessages) {
      const isUser = role === "user";
      if (isUser || session.turns.length === 0) {
        const turnFields = isUser ? { user: text, inputItems: [item] } : { user: "", inputItems: [] };
        this.services.turns.importTurn(session, { model, output: [], ...turnFields });
      }
      if (!isUser) session.turns.at(-1)?.output.push(buildMessageItem(generateId("msg_"), "completed", text));
    }
  }
}
