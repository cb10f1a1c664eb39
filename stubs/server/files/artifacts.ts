import { posix } from "node:path";
import { zipSync } from "fflate";
import { getMimeType } from "hono/utils/mime";
import type { Caller } from "../access/auth.ts";
import { ApiError, createNotFoundError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { Session, SessionFile } from "../sessions/types.ts";
import type { Task } from "../tasks/types.ts";

export class ArtifactService extends Service {
  /** The session of each container id. */
  readonly containers = new Map<string, Session>();

  listArtifacts(session: Session): SessionFile[] {
    return [...session.files.values()].filter((file) => file.isArtifact);
  }

  /** Both ids are lookup keys and never path segments, so path traversal is impossible. */
  getArtifact(caller: Caller, containerId: string, fileId: string): SessionFile {
    const { scope, sessions } = this.services;
    const session = scope.requireVisible(caller, this.containers.get(containerId), "file");
    const file = this.listArtifacts(session).find(({ id }) => id === fileId);
    if (!file || sessions.isHidden(session)) throw createNotFoundError("file");
    return file;
  }

  removeSessionArtifacts(session: Session): void {
    this.containers.delete(session.containerId);
  }

  serializeArtifact(session: Session, { id, path, bytes, createdAt }: SessionFile): JsonObject {
    return {
      id,
      object: "file",
      container_id: session.containerId,
      filename: path,
      bytes: bytes.length,
      created_at: createdAt,
    };
  }

  /** The annotations for a message with this text: one for each file that the turn wrote. */
  buildCitations({ caller, session, turn }: Task, text: string): JsonObject[] {
    if (!caller.hasCapability("files_output")) return [];
    return [...turn.written.values()].map((file) => ({
      type: "container_file_citation",
      container_id: session.containerId,
      file_id: file.id,
      filename: file.path,
      download_url: `${caller.origin}/v1/containers/${session.containerId}/files/${file.id}/content`,
      start_index: 0,
      end_index: text.length,
    }));
  }

  getMediaType(filename: string): string {
    const type = filename.endsWith(".md") ? "text/markdown; charset=utf-8" : getMimeType(filename.toLowerCase());
    return typeof type === "string" ? type : "application/octet-stream";
  }

  /** The agent controls `filename`, so it is sanitized and percent-encoded to prevent header injection. */
  formatContentDisposition(filename: string): string {
    const asciiFilename = filename.replace(/[^\w .-]/g, "_");
    if (asciiFilename === filename) return `attachment; filename="${asciiFilename}"`;
    const escapedCharacters = [...Buffer.from(filename)].map((byte) => {
      const character = String.fromCharCode(byte);
      return /[\w.-]/.test(character) ? character : `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
    });
    return `attachment; filename="${asciiFilename}"; filename*=UTF-8''${escapedCharacters.join("")}`;
  }

  createDownloadResponse(path: string, bytes: Uint8Array): Response {
    const filename = posix.basename(path);
    const headers = {
      "Content-Type": this.getMediaType(filename),
      "Content-Disposition": this.formatContentDisposition(filename),
    };
    return new Response(bytes, { headers });
  }

  /** Policy: this server converts nothing. */
  renderPreview(_file: SessionFile): Response {
    throw new ApiError(501, "preview_unavailable", "This server does not render previews.");
  }

  createArchive(session: Session): Uint8Array {
    const files = Object.fromEntries(this.listArtifacts(session).map((file) => [file.path, file.bytes]));
    // Synchronous compression would block the event loop.
    return zipSync(files, { level: 0 });
  }
}
