import { existsSync } from "node:fs";
import { type Document, isNode, isSeq, YAMLSeq } from "yaml";
import { z } from "zod";
import { assertWritable } from "../common/files.ts";
import { STOP_AT_FIRST_ISSUE } from "./parse-options.ts";
import { createRejectAt, parseYaml, readYamlText } from "./yaml.ts";

const BASELINE_VERSION = "1";
const KNOWN_FAILURES_KEY = "known_failures";
const EMPTY_BASELINE = `# Failures that uhp-conformance lets through. Give each a reason, and add "flaky: true" if it comes and goes.
baseline_version: ${BASELINE_VERSION}
${KNOWN_FAILURES_KEY}: []
`;

const entrySchema = z.strictObject({
  id: z.string({ error: "an entry needs the id of a check" }).trim().toUpperCase(),
  cause: z.string({ error: "an entry needs its cause, which --update-baseline writes" }).trim(),
  reason: z.string().trim().default(""),
  flaky: z.stringbool({ error: "flaky is true or false" }).default(false),
  traffic: z
    .strictObject({ route: z.string(), probes: z.string().transform((ids) => ids.trim().split(/\s+/)) })
    .optional(),
});

const fileSchema = z.strictObject(
  {
    baseline_version: z
      .literal(BASELINE_VERSION, `this release reads baseline_version ${BASELINE_VERSION}. Upgrade uhp-conformance`)
      .optional(),
    [KNOWN_FAILURES_KEY]: z.preprocess(
      (list) => (list === "" ? [] : list),
      z.array(entrySchema, `expected a list under ${KNOWN_FAILURES_KEY}`),
    ),
  },
  { error: ({ code }) => (code === "invalid_type" ? `expected a list under ${KNOWN_FAILURES_KEY}` : undefined) },
);

export type BaselineEntry = z.infer<typeof entrySchema>;

export interface Baseline {
  entries: BaselineEntry[];
  /** The file as parsed, with its comments. */
  document: Document;
}

interface BaselineOptions {
  /** For `--update-baseline`: a missing file is an empty baseline, and an unwritable one is rejected. */
  mayBeMissing?: boolean | undefined;
  /** The id of every check of the suite. */
  knownIds?: readonly string[];
}

export async function readBaseline(path: string, { mayBeMissing, knownIds }: BaselineOptions): Promise<Baseline> {
  if (mayBeMissing) await assertWritable(path);
  const savedText = mayBeMissing && !existsSync(path) ? "" : await readYamlText(path);
  const rejectAt = createRejectAt(savedText, `${path} as a baseline`);
  const savedDocument = parseYaml(savedText, rejectAt);
  const document = savedDocument.contents
    ? savedDocument
    : parseYaml(`${savedText}\n${EMPTY_BASELINE}`.trimStart(), rejectAt);
  const parseResult = fileSchema.safeParse(convertToJs(document, rejectAt), STOP_AT_FIRST_ISSUE);
  for (const issue of parseResult.error?.issues ?? []) rejectAt(getNodeOffset(document, issue.path), issue.message);
  const entries = parseResult.data?.[KNOWN_FAILURES_KEY] ?? [];
  for (const [index, { id }] of entries.entries()) {
    if (knownIds?.includes(id) === false) {
      rejectAt(
        getNodeOffset(document, [KNOWN_FAILURES_KEY, index]),
        `no check has the id ${id}. Correct the entry or remove it`,
      );
    }
  }
  return { entries, document };
}

/** The YAML text without the `remove` entries and with the `add` entries. A removed entry's comment is preserved. */
export function editBaseline(baseline: Baseline, remove: BaselineEntry[], add: object[]): string {
  const document = baseline.document.clone();
  const savedList = document.get(KNOWN_FAILURES_KEY, true);
  const entryList = isSeq(savedList) ? savedList : new YAMLSeq();
  const removedIndexes = remove.map((entry) => baseline.entries.indexOf(entry));
  let orphanedComment: string | null = null;
  entryList.items = entryList.items.filter(isNode).filter((item, index) => {
    item.commentBefore = joinComments(orphanedComment, item.commentBefore);
    orphanedComment = removedIndexes.includes(index) ? item.commentBefore : null;
    return !removedIndexes.includes(index);
  });
  entryList.comment = joinComments(orphanedComment, entryList.comment);
  if (isNode(savedList) && !isSeq(savedList))
    entryList.commentBefore = joinComments(savedList.commentBefore, savedList.comment);
  entryList.items.push(...add.map((entry) => document.createNode(entry)));
  entryList.flow = false;
  document.set(KNOWN_FAILURES_KEY, entryList);
  return document.toString({ lineWidth: 0 });
}

function joinComments(...comments: (string | null | undefined)[]): string | null {
  return comments.filter(Boolean).join("\n") || null;
}

/** An unresolved alias or excessive alias expansion throws only in `toJS`. */
function convertToJs(document: Document, rejectAt: (offset: number, cause: string) => never): unknown {
  try {
    return document.toJS();
  } catch (error) {
    return rejectAt(0, (error as Error).message);
  }
}

/** Where the node at a path starts, or else the nearest node above it. */
function getNodeOffset(document: Document, path: PropertyKey[]): number {
  const node = document.getIn(path, true);
  if (isNode(node) && node.range) return node.range[0];
  return path.length > 0 ? getNodeOffset(document, path.slice(0, -1)) : 0;
}
