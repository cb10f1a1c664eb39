import { type Context, Hono } from "hono";
import { createInvalidInputError } from "../errors.ts";
import { type Env, readBytes, requireCapability } from "../http/context.ts";
import type { SessionFile } from "../sessions/types.ts";
import type { InputFile } from "../tasks/types.ts";
import { getPathSession } from "./sessions.ts";

const requireFilesOutput = requireCapability("files_output");

function getPathArtifact(c: Context<Env, "/containers/:container/files/:file">): SessionFile {
  return c.env.services.artifacts.getArtifact(c.var.caller, c.req.param("container"), c.req.param("file"));
}

async function parseMultipartFile(body: Uint8Array, contentType: string): Promise<InputFile> {
  const form = await new Response(body, { headers: { "Content-Type": contentType } }).formData().catch(() => undefined);
  const file = form?.get("file");
  if (!file || typeof file === "string") {
    throw createInvalidInputError("The body must be multipart form data with a file in the part named file.", "file");
  }
  return { filename: file.name, mediaType: file.type, bytes: new Uint8Array(await file.arrayBuffer()) };
}

export const fileRoutes = new Hono<Env>()
  .post("/files", requireCapability("files_input"), async (c) => {
    const { uploads, options } = c.env.services;
    const file = await options.clock.awaitRealIo(
      parseMultipartFile(await readBytes(c), c.req.header("Content-Type") ?? ""),
    );
    return c.json(uploads.serializeUpload(uploads.createUpload(c.var.caller, file)));
  })
  .get("/sessions/:id/files", requireFilesOutput, (c) => {
    const { artifacts } = c.env.services;
    const session = getPathSession(c);
    return c.json({
      files: artifacts.listArtifacts(session).map((file) => artifacts.serializeArtifact(session, file)),
    });
  })
  .get("/sessions/:id/files/archive", requireFilesOutput, (c) => {
    const { artifacts } = c.env.services;
    const session = getPathSession(c);
    return artifacts.createDownloadResponse(`${session.id}.zip`, artifacts.createArchive(session));
  })
  .get("/containers/:container/files/:file/content", requireFilesOutput, (c) => {
    const { path, bytes } = getPathArtifact(c);
    return c.env.services.artifacts.createDownloadResponse(path, bytes);
  })
  .get("/containers/:container/files/:file/pdf", requireFilesOutput, (c) =>
    c.env.services.artifacts.renderPreview(getPathArtifact(c)),
  );
