import {
  changeFieldType,
  defineDefect,
  deleteField,
  filterList,
  mutateOutputItems,
  mutateResponseObject,
  renameField,
  setField,
  updateField,
} from "../../patches/index.ts";

export default [
  defineDefect(
    "output-item-id-is-a-number",
    "schema.output-item-valid",
    mutateResponseObject(changeFieldType("output.*.id")),
  ),
  defineDefect(
    "annotation-without-a-type",
    "schema.annotation-valid",
    mutateResponseObject(setField("output.*.content.*.annotations", [{ filename: "notes.txt" }])),
  ),
  defineDefect(
    "message-part-typed-text",
    "tasks.item-message",
    mutateResponseObject(setField("output.*.content.*.type", "text")),
  ),
  defineDefect(
    "reasoning-text-misnamed",
    "tasks.item-reasoning",
    mutateResponseObject(renameField("output.*.summary.*.text", "content")),
  ),
  defineDefect(
    "call-arguments-not-json",
    "tasks.item-function-call",
    mutateResponseObject(updateField("output.*.arguments", (json) => json.replaceAll('"', "'"))),
  ),
  defineDefect(
    "call-without-a-name",
    "tasks.item-function-call",
    mutateResponseObject(mutateOutputItems("function_call", deleteField("name"))),
  ),
  defineDefect(
    "result-has-its-own-call-id",
    "tasks.item-function-call-output",
    mutateResponseObject(
      mutateOutputItems(
        "function_call_output",
        updateField("call_id", (id) => `${id}_result`),
      ),
    ),
  ),
  defineDefect(
    "tool-results-left-out",
    "tasks.server-runs-tools",
    mutateResponseObject(filterList("output", ({ type }) => type !== "function_call_output")),
  ),
];
