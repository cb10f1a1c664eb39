import { generateId } from "../../../fixture/ids.ts";
import type { Caller } from "../access/auth.ts";
import type { OwnedResource } from "../access/scope.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { InputFile } from "../tasks/types.ts";

interface Upload extends InputFile, OwnedResource {
  id: string;
  createdAt: number;
}

export class UploadService extends Service {
  readonly byId = new Map<string, Upload>();

  createUpload(caller: Caller, file: InputFile): Upload {
    this.services.limits.requireFileWithinLimit(file.bytes.length);
    const upload = { ...file, id: generateId("file_"), owner: caller.principal, createdAt: this.getNowSeconds() };
    this.byId.set(upload.id, upload);
    return upload;
  }

  getUpload(caller: Caller, id: string, param: string): Upload {
    return this.services.scope.requireVisible(caller, this.byId.get(id), "file", param);
  }

  serializeUpload({ id, filename, bytes, createdAt }: Upload): JsonObject {
    return { id, object: "file", filename, bytes: bytes.length, created_at: createdAt };
  }
}
