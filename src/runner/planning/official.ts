import type { ConformanceClass } from "../../protocol/capabilities.ts";

/** The official suite's checks in its own order, grouped as series, class and check numbers. */
const OFFICIAL_ID_GROUPS: [string, ConformanceClass, number[]][] = [
  ["D", "core", [1, 2, 3, 4, 5]],
  ["V", "core", [1, 2, 3]],
  ["A", "core", [1, 2]],
  ["E", "core", [1, 2, 3, 4]],
  ["H", "core", [1, 2, 3, 4]],
  ["T", "core", [1, 2, 3, 4, 5, 6, 7, 11]],
  ["S", "core", [1, 2, 3, 4, 5, 6, 7, 8, 9]],
  ["C", "core", [1, 2, 3]],
  ["X", "extended", [1, 2, 3, 4, 5, 6, 7, 8, 9]],
  ["F", "full", [1, 3, 4, 5, 6]],
  ["P", "full", [1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 10]],
  ["F", "full", [7, 8, 9, 10, 2]],
  ["T", "core", [8, 9, 10]],
  ["T", "full", [12, 15, 13, 14]],
  ["R", "full", [1, 2, 3, 4, 5, 6, 7, 8]],
  ["EN", "full", [1, 2, 3, 4, 5, 6, 7, 9, 8]],
  ["ME", "full", [1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 8]],
  ["B", "full", [1, 2, 3, 5, 6, 4]],
];

export const OFFICIAL_CLASS_BY_ID: ReadonlyMap<string, ConformanceClass> = new Map(
  OFFICIAL_ID_GROUPS.flatMap(([series, conformanceClass, numbers]) =>
    numbers.map((number) => [`${series}-${String(number).padStart(2, "0")}`, conformanceClass] as const),
  ),
);

export const OFFICIAL_IDS = [...OFFICIAL_CLASS_BY_ID.keys()];
