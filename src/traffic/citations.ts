import type { ObservedValue } from "./observed-value.ts";

export function getAnnotations(response: ObservedValue): ObservedValue[] {
  const parts = response
    .getField("output")
    .getItems()
    .flatMap((item) => item.getField("content").getItems());
  return parts.flatMap((part) => part.getField("annotations").getItems());
}

export function getFileCitations(response: ObservedValue): ObservedValue[] {
  return getAnnotations(response).filter(
    (annotation) => annotation.getField("type").value === "container_file_citation",
  );
}
