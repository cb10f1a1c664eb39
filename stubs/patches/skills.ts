import { generateId } from "../../fixture/ids.ts";
import type { BundleFile } from "../server/harnesses/types.ts";
import { createStatefulPatch, mutateRequest, mutateSuccessResponse, overrideMethod } from "./middleware.ts";
import { type InterceptedRequest, type Json, type MutableMessage, updateField } from "./mutations.ts";
import type { ServerPatch } from "./patch-set.ts";
import { HARNESS_OBJECT_ROUTES, HARNESS_WRITE_ROUTES } from "./routes.ts";

/** A harness shows each skill with a `blob` handle instead of `files`. A handle resolves within the scope that received it. */
export function storeSkillsAsBlobs(getScope: (call: InterceptedRequest) => unknown): ServerPatch {
  return createStatefulPatch(() => {
    const bundles = new Map<string, unknown>();
    const storeBundle = ({ files, ...skill }: Json, { call }: MutableMessage): Json => {
      const blobId = generateId("blob_");
      bundles.set(`${getScope(call)} ${blobId}`, files);
      return { ...skill, blob: blobId };
    };
    const loadBundle = ({ blob, ...skill }: Json, { call }: MutableMessage): Json =>
      blob ? { ...skill, files: bundles.get(`${getScope(call)} ${blob}`) } : skill;
    return [
      mutateSuccessResponse(HARNESS_OBJECT_ROUTES, updateField("skills.*", storeBundle)),
      mutateRequest(HARNESS_WRITE_ROUTES, updateField("skills.*", loadBundle)),
    ];
  });
}

/** Changes the files that a task gets for each skill. The API still returns the stored files. */
export function transformMountedSkill(transform: (files: BundleFile[]) => BundleFile[]): ServerPatch {
  return overrideMethod("skills", "mountSkill", (original, task, skill) =>
    original(task, { ...skill, files: transform(skill.files) }),
  );
}
