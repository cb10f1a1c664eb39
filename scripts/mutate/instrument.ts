import { globSync, readFileSync } from "node:fs";
import { Instrumenter } from "@stryker-mutator/instrumenter";

/** Code that guards real files, processes and sockets. A mutant there could affect the machine. */
const UNMUTATED_FILES = [
  "stubs/server/mcp/**",
  "stubs/server/{contained-path,options}.ts",
  "stubs/server/plugins/{guard,processes,contents}.ts",
];

export interface Mutant {
  id: number;
  file: string;
  line: number;
  /** Identifies the mutant wherever its line moves: the file, the line's text, the original code and its replacement. */
  key: string;
}

export interface InstrumentedServer {
  /** By relative path. Every mutant is compiled in, behind a call of the global `isMutantActive(id)`. */
  sources: Record<string, string>;
  mutants: Mutant[];
}

/** Stryker's own switch activates one mutant at a time, and its coverage counters slow every run. */
function replaceStrykerCalls(source: string): string {
  return source.replace(/stryMutAct_\w+\("(\d+)"\)/g, "isMutantActive($1)").replace(/stryCov_\w+\("[^)]*\)/g, "0");
}

export async function instrumentServer(): Promise<InstrumentedServer> {
  const names = globSync("stubs/server/**/*.ts", { exclude: UNMUTATED_FILES }).sort();
  const contents = new Map(names.map((name) => [name, readFileSync(name, "utf8")]));
  const silentLogger = new Proxy({}, { get: () => () => false }) as ConstructorParameters<typeof Instrumenter>[0];
  const { files, mutants } = await new Instrumenter(silentLogger).instrument(
    [...contents].map(([name, content]) => ({ name, content, mutate: true })),
    { plugins: null, legacyDecorators: false, excludedMutations: [], ignorers: [] },
  );
  const formatCode = (code: string): string => code.replace(/\s+/g, " ").trim().slice(0, 120);
  return {
    sources: Object.fromEntries(files.map(({ name, content }) => [name, replaceStrykerCalls(content)])),
    mutants: mutants.map(({ id, fileName, location: { start, end }, replacement }) => {
      const lines = (contents.get(fileName) ?? "").split("\n").slice(start.line, end.line + 1);
      const endOffset = lines.slice(0, -1).join("\n").length + Number(lines.length > 1) + end.column;
      const original = lines.join("\n").slice(start.column, endOffset);
      return {
        id: Number(id),
        file: fileName,
        line: start.line + 1,
        key: [fileName, ...[lines[0] ?? "", original, replacement].map(formatCode)].join("\t"),
      };
    }),
  };
}
