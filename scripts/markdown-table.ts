export type Row = (string | number)[];

export function renderTable(heading: string[], rows: Row[]): string {
  const renderRow = (cells: Row): string =>
    `| ${cells.map((cell) => String(cell).replace(/[|<]/g, "\\$&")).join(" | ")} |`;
  return [heading, heading.map(() => "---"), ...rows].map(renderRow).join("\n");
}
