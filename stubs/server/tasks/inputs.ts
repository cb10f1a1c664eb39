import { z } from "zod";
import type { Caller } from "../access/auth.ts";
import { createInvalidInputError } from "../errors.ts";
import { type JsonObject, parseInput } from "../json.ts";
import { Service } from "../service.ts";
import type { TaskRequest } from "./requests.ts";
import type { InputFile, Message, TaskInput } from "./types.ts";

const FilePart = z.looseObject({
  type: z.enum(["input_file", "input_image"]),
  filename: z.string().nullish(),
  file_id: z.string().nullish(),
  file_data: z.string().nullish(),
  image_url: z.string().nullish(),
});

const Part = z.discriminatedUnion("type", [
  z.looseObject({ type: z.enum(["input_text", "output_text"]), text: z.string() }),
  FilePart,
]);

const MessageItem = z.object({
  type: z.literal("message").optional(),
  role: z.enum(["user", "assistant", "system", "developer"]).default("user"),
  content: z.union([z.string(), z.array(z.unknown())], { error: "expected a string or an array of parts" }),
});

const PART_TYPES: unknown[] = ["input_text", "input_file", "input_image"];
const CONTROL_TYPES: unknown[] = ["input_response", "resume"];

const DATA_URL = /^data:([^,;]*)(?:;[^,]*)?;base64,/;

/** Reads the `input` of a task. */
export class TaskInputService extends Service {
  parseTaskInput(caller: Caller, request: TaskRequest): TaskInput {
    const { questions, resumes } = this.services;
    const items = this.normalizeItems(request);
    const resume = resumes.parseResume(caller, request, items);
    const answer = questions.parseAnswer(caller, request, items);
    const messages = items.flatMap((item, index) =>
      CONTROL_TYPES.includes(item.type) ? [] : [this.parseMessage(caller, item, `input.${index}`)],
    );
    const conversation = messages.filter(({ role }) => role === "user" || role === "assistant");
    const lastUserIndex = conversation.findLastIndex(({ role }) => role === "user");
    return {
      text: resume?.note ?? conversation[lastUserIndex]?.text ?? "",
      priorMessages: conversation.slice(0, Math.max(lastUserIndex, 0)),
      guidance: messages.filter(({ role }) => role === "system" || role === "developer").map(({ text }) => text),
      files: messages.flatMap(({ files }) => files),
      items: [...items.filter(({ type }) => CONTROL_TYPES.includes(type)), ...messages.map(({ item }) => item)],
      answer,
      isResume: resume !== undefined,
    };
  }

  /** A string is one user message, and so is an array of bare parts. */
  normalizeItems({ input }: TaskRequest): JsonObject[] {
    const isOneMessage = typeof input === "string" || input.every(({ type }) => PART_TYPES.includes(type));
    if (isOneMessage) return [{ role: "user", content: input }];
    return input.map((item) => (PART_TYPES.includes(item.type) ? { role: "user", content: [item] } : item));
  }

  parseMessage(caller: Caller, item: JsonObject, param: string): Message {
    const { role, content } = parseInput(MessageItem, item, [param]);
    const parts =
      typeof content === "string"
        ? [{ type: role === "assistant" ? "output_text" : "input_text", text: content } as const]
        : parseInput(z.array(Part), content, [param, "content"]);
    const texts: string[] = [];
    const files: InputFile[] = [];
    for (const [index, part] of parts.entries()) {
      if (isFile(part)) files.push(this.readFile(caller, part, `${param}.content.${index}`));
      else texts.push(part.text);
    }
    return { role, text: texts.join("\n"), files, item: { type: "message", role, content: parts } };
  }

  readFile(caller: Caller, part: z.infer<typeof FilePart>, param: string): InputFile {
    if (!caller.hasCapability("files_input")) throw createInvalidInputError("This server does not take files.", param);
    if (!part.file_id) return this.readInlineFile(part, param);
    const { filename, bytes } = this.services.uploads.getUpload(caller, part.file_id, `${param}.file_id`);
    return { filename: part.filename ?? filename, bytes };
  }

  /** The server never fetches a client-supplied URL, so only data URLs are accepted. */
  readInlineFile(part: z.infer<typeof FilePart>, param: string): InputFile {
    const url = part.file_data ?? part.image_url ?? "";
    const [header, mediaType] = DATA_URL.exec(url) ?? [];
    if (!header) throw createInvalidInputError("A file needs a file_id or a base64 data URL.", param);
    const bytes = Buffer.from(parseInput(z.base64(), url.slice(header.length), [param]), "base64");
    this.services.limits.requireFileWithinLimit(bytes.length);
    return { filename: part.filename ?? (mediaType?.replace("/", ".") || "input"), bytes };
  }
}

function isFile(part: z.infer<typeof Part>): part is z.infer<typeof FilePart> {
  return part.type === "input_file" || part.type === "input_image";
}
