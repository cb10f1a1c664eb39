/** The official suite of 2026-08-21 has the first so many ids of each series. */
const SERIES = { D: 5, V: 3, A: 2, E: 4, H: 4, T: 7, S: 9, C: 3, X: 8, F: 7 };

export const OLDER_IDS = Object.entries(SERIES).flatMap(([series, count]) =>
  Array.from({ length: count }, (_, index) => `${series}-0${index + 1}`),
);
