import { defineVariant, overrideMethod, rewriteReply } from "../../patches/index.ts";

export default [
  defineVariant(
    "agent-withholds-what-it-was-told",
    overrideMethod("agent", "emitReply", (original, task, text, slowly) =>
      original(task, task.turn.previousId && !slowly ? "I cannot say." : text, slowly),
    ),
  ),
  defineVariant(
    "agent-repeats-its-prompt",
    rewriteReply((_, task) => task.input.text),
  ),
];
