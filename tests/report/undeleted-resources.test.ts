import { expect, test } from "vitest";
import { buildCaveatFields } from "../../src/report/messages.ts";
import { buildReport } from "./samples.ts";

test("many objects of one kind and reason take one line", () => {
  const uploads = Array.from({ length: 40 }, (_, index) => `upload file_${index}, which the protocol cannot delete`);
  const fields = buildCaveatFields(buildReport([], { left_behind: ["harness chrn_1", ...uploads] }));
  expect(fields.filter(([label]) => label === "Left behind").map(([, text]) => text)).toEqual([
    "harness chrn_1",
    "upload file_0 and 39 more, which the protocol cannot delete",
  ]);
});
