import { Composer, type Document, isScalar, Lexer, Parser, visit } from "yaml";
import { readText } from "../common/files.ts";
import { UserError } from "../common/user-error.ts";
import { escapeControlCharacters } from "./text.ts";

const MAX_FILE_MIB = 1;
/** About 7,000 baseline entries. Parsing takes memory by the token, not by the byte. */
const MAX_TOKEN_COUNT = 200_000;
const MAX_NESTING_DEPTH = 32;
const MAX_ALIAS_COUNT = 1_000;

type ErrorSource = number | [start: number, ...rest: number[]] | { offset: number };
type RejectAt = (offset: number, cause: string) => never;

/** Returns a function that throws a `UserError` with the line of an offset in `text`. */
export function createRejectAt(text: string, subject: string): RejectAt {
  return (offset, cause) => {
    const line = text.slice(0, offset).split("\n").length;
    throw new UserError(`Cannot read ${subject}: line ${line}: ${escapeControlCharacters(cause.slice(0, 200))}.`);
  };
}

export async function readYamlText(path: string): Promise<string> {
  return (await readText(path, MAX_FILE_MIB)).replace(/\r\n?/g, "\n");
}

/** Parses one YAML document in linear time, and calls `rejectAt` for the first error. Every scalar is a string. */
export function parseYaml(text: string, rejectAt: RejectAt): Document {
  // The library's own test for duplicate keys is quadratic.
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false });
  let firstError: { offset: number; message: string } | undefined;
  // The default handler creates an Error for each of what may be 500,000 bad escapes.
  const onError = (source: ErrorSource, _code: string, message: string, isWarning?: boolean): void => {
    if (!isWarning) firstError ??= { offset: getOffset(source), message };
  };
  Object.assign(composer, { onError });
  const [document, second] = composer.compose(parseWithinLimits(text, rejectAt), true, text.length);
  if (second) rejectAt(second.range[0], "expected one YAML document");
  const parsedDocument = document as Document;
  if (firstError) rejectAt(firstError.offset, firstError.message);
  for (const error of parsedDocument.errors) rejectAt(error.pos[0], error.message);
  visit(parsedDocument, {
    Map(_, map) {
      const keys = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key)) return rejectAt(map.range?.[0] ?? 0, "expected every key to be text");
        if (keys.has(key.value)) rejectAt(key.range?.[0] ?? 0, "Map keys must be unique");
        keys.add(key.value);
      }
    },
  });
  return parsedDocument;
}

function getOffset(source: ErrorSource): number {
  if (typeof source === "number") return source;
  return Array.isArray(source) ? source[0] : source.offset;
}

function* parseWithinLimits(text: string, rejectAt: RejectAt): ReturnType<Parser["end"]> {
  const parser = new Parser();
  let tokenCount = 0;
  let aliasCount = 0;
  for (const lexeme of new Lexer().lex(text)) {
    const exceededLimit =
      (++tokenCount > MAX_TOKEN_COUNT && `${MAX_TOKEN_COUNT.toLocaleString("en")} YAML tokens`) ||
      (lexeme.startsWith("*") && ++aliasCount > MAX_ALIAS_COUNT && `${MAX_ALIAS_COUNT.toLocaleString("en")} aliases`) ||
      (parser.stack.length > MAX_NESTING_DEPTH && `${MAX_NESTING_DEPTH} levels of nesting`);
    if (exceededLimit) rejectAt(parser.offset, `the file is over the limit of ${exceededLimit}`);
    for (const token of parser.next(lexeme)) {
      if (token.type === "error") rejectAt(token.offset, token.message);
      yield token;
    }
  }
  yield* parser.end();
}
