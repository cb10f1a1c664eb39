import { expect, test } from "vitest";
import { getRequirement } from "../../src/protocol/requirements.ts";
import { SUITE } from "../../src/prove/suite.ts";
import { OFFICIAL_CLASS_BY_ID } from "../../src/runner/planning/official.ts";
import pinnedIds from "./stored/ids.json" with { type: "json" };

const findDuplicates = (ids) => ids.filter((id, index) => ids.indexOf(id) !== index);

test("no id is used twice", () => {
  expect(findDuplicates([...SUITE.checks, ...SUITE.defects, ...SUITE.variants].map(({ id }) => id))).toEqual([]);
});

test.each(["checks", "defects", "variants"])("every pinned id of the %s still exists", (kind) => {
  const currentIds = new Set(SUITE[kind].map(({ id }) => id));
  expect(pinnedIds[kind].filter((id) => !currentIds.has(id))).toEqual([]);
});

test("an id of ours is numbered from 101 in a known series", () => {
  const addedCheckIds = SUITE.checks.map(({ id }) => id).filter((id) => !OFFICIAL_CLASS_BY_ID.has(id));
  expect(addedCheckIds.filter((id) => !/^(D|V|A|E|H|T|S|C|X|F|R|P|EN|ME|B)-(?!100)[1-9]\d\d$/.test(id))).toEqual([]);
});

test("a defect names only requirements of the catalogue", () => {
  expect(() =>
    SUITE.defects.flatMap(({ violatedRequirements }) => violatedRequirements.map(getRequirement)),
  ).not.toThrow();
});
