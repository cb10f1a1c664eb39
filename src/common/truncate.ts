export function truncateText(text: string, maxLength: number): string {
  // A copy, because a slice keeps the whole of its source in memory.
  return text.length > maxLength ? structuredClone(`${text.slice(0, maxLength)}…`) : text;
}
