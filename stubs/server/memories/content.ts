import { ApiError } from "../errors.ts";
import { createMemoryError, createMemoryItemNotFoundError } from "./errors.ts";
import type { Actor, ContentPart, Memory, RecordData } from "./model.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";

type RequestContent = NonNullable<Requests["revise"]["content"]>;
type RequestFilePart = Extract<RequestContent[number], { type: "file" }>;
type Upload = { name: string; mediaType: string; bytes: Uint8Array };

function matchesMediaType(patterns: string[], mediaType: string): boolean {
  const [essence = ""] = mediaType.toLowerCase().split(";");
  const acceptedMediaTypes = [essence.trim(), `${essence.split("/")[0]}/*`, "*/*"];
  return patterns.some((pattern) => acceptedMediaTypes.includes(pattern));
}

/** The parts of a record. */
export class RecordContentService extends MemoryService {
  parseContent(actor: Actor, memory: Memory, requestContent: RequestContent): Pick<RecordData, "content" | "files"> {
    const files = new Map<string, Uint8Array>();
    if (typeof requestContent === "string") return { content: this.buildTextParts(requestContent), files };
    const content = requestContent.map((part): ContentPart => {
      if (part.type !== "file") return part;
      const upload = this.getUpload(actor, part.file.id);
      this.requireSupportedMediaType(memory, upload.mediaType);
      files.set(part.file.id, upload.bytes);
      return this.buildFilePart(memory, part, upload);
    });
    return { content, files };
  }

  buildTextParts(text: string): ContentPart[] {
    return text === "" ? [] : [{ type: "text", text }];
  }

  getUpload(actor: Actor, fileId: string): Upload {
    try {
      const { filename, mediaType, bytes } = this.services.uploads.getUpload(actor.caller, fileId, "content");
      return { name: filename, mediaType: mediaType || this.services.artifacts.getMediaType(filename), bytes };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      throw createMemoryError("memory_invalid", "A file part must name a file that the writer uploaded.");
    }
  }

  requireSupportedMediaType(memory: Memory, mediaType: string): void {
    if (matchesMediaType(this.memoryServices.providers.getProvider(memory).content.media, mediaType)) return;
    throw createMemoryError("memory_unsupported", `The provider ${memory.provider} does not keep ${mediaType} files.`);
  }

  buildFilePart(memory: Memory, part: RequestFilePart, upload: Upload): ContentPart {
    const file = { id: part.file.id, name: upload.name, media_type: upload.mediaType, bytes: upload.bytes.length };
    if (part.text !== undefined) return { ...part, file, text_source: "stated" };
    const text = this.describeFile(memory, upload);
    return { ...part, file, ...(text && { text, text_source: "derived" }) };
  }

  describeFile(memory: Memory, upload: Upload): string | undefined {
    const isDescribable = matchesMediaType(
      this.memoryServices.providers.getProvider(memory).content.describes,
      upload.mediaType,
    );
    return isDescribable ? `A file of type ${upload.mediaType} named ${upload.name}.` : undefined;
  }

  getPartFile(recordData: RecordData, index: string): Upload {
    const file = recordData.content[Number(index)]?.file;
    const bytes = file && recordData.files.get(file.id);
    if (!file || !bytes) throw createMemoryItemNotFoundError("file part");
    return { name: file.name, mediaType: file.media_type, bytes };
  }

  /** The title and the text of every part, joined by newlines. */
  getText(recordData: RecordData): string {
    return [recordData.title, ...recordData.content.map((part) => part.text)].filter(Boolean).join("\n");
  }
}
