import Type from "typebox";
import {
  countSchema,
  defineObject,
  definePartialObject,
  defineTypeBranches,
  integerSchema,
  stringSchema,
} from "./builders.ts";

export const File = defineObject(
  { id: stringSchema, filename: stringSchema },
  { object: Type.Literal("file"), container_id: stringSchema, bytes: countSchema, created_at: integerSchema },
);

export const SessionFileList = defineObject({ files: Type.Array(File) });

export const Annotation = defineTypeBranches(defineObject({ type: stringSchema }), {
  container_file_citation: definePartialObject({
    container_id: stringSchema,
    file_id: stringSchema,
    filename: stringSchema,
    download_url: stringSchema,
    start_index: integerSchema,
    end_index: integerSchema,
  }),
});
