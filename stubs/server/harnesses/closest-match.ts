const MAX_EDIT_DISTANCE = 2;

/** The candidate with the smallest edit distance to `word`, up to MAX_EDIT_DISTANCE. */
export function findClosestMatch(word: string, candidates: string[]): string | undefined {
  for (let editCount = 1; editCount <= MAX_EDIT_DISTANCE; editCount++) {
    const match = candidates.find((candidate) => isWithinEditDistance(editCount, word, candidate));
    if (match) return match;
  }
  return undefined;
}

/** Whether the Levenshtein distance between `a` and `b` is at most `edits`. */
function isWithinEditDistance(edits: number, a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > edits) return false;
  if (!a || !b) return true;
  const [restOfA, restOfB] = [a.slice(1), b.slice(1)];
  if (a[0] === b[0]) return isWithinEditDistance(edits, restOfA, restOfB);
  const remainingEdits = edits - 1;
  return (
    isWithinEditDistance(remainingEdits, restOfA, b) ||
    isWithinEditDistance(remainingEdits, a, restOfB) ||
    isWithinEditDistance(remainingEdits, restOfA, restOfB)
  );
}
