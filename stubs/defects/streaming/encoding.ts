import {
  applyIf,
  defineDefect,
  mutateEvent,
  mutateRequest,
  overrideMethod,
  setField,
  updateField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

function decodeChunksSeparately(text: string, chunkBytes: number): string {
  const bytes = Buffer.from(text);
  const offsets = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, index) => index * chunkBytes);
  return offsets.map((offset) => bytes.toString("utf8", offset, offset + chunkBytes)).join("");
}

export default [
  defineDefect(
    "event-chunks-decoded-separately",
    "streaming.paths-agree",
    mutateEvent(
      "*",
      updateField("response", (response) => JSON.parse(decodeChunksSeparately(JSON.stringify(response), 1_021))),
    ),
  ),
  defineDefect(
    "tool-output-chunks-decoded-separately",
    "tasks.item-function-call-output",
    overrideMethod("shell", "runCommandLine", async (original, task, line) =>
      decodeChunksSeparately(await original(task, line), 512),
    ),
  ),
  defineDefect(
    "deltas-split-surrogate-pairs",
    "architecture.text-well-formed",
    overrideMethod("pace", "splitText", (original, text, count) =>
      original(text, count).flatMap((chunk) => chunk.split(/(?<=[\ud800-\udbff])/)),
    ),
  ),
  defineDefect(
    "final-text-trimmed",
    "streaming.text-done",
    mutateEvent(
      "response.output_text.done",
      updateField("text", (text) => text.trim()),
    ),
  ),
  defineDefect(
    "include-disables-streaming",
    "tasks.stream-true",
    mutateRequest(
      RESPONSE_ROUTES.create,
      applyIf(({ body }) => body?.stream && body.include, setField("stream", false)),
    ),
  ),
];
