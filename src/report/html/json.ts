import { parseJson } from "../../common/json.ts";

const JSON_TOKEN_PATTERN = /"(?:[^"\\]|\\.)*"?|[{}[\],:]|[^\s"{}[\],:]+/g;
const MAX_INDENT_DEPTH = 20;

/**
 * Indents a JSON object or array by two spaces, with one member a line. Any other text is returned unchanged.
 * It works on tokens, so that numbers stay as the server wrote them and a truncated body is indented too.
 */
export function indentJson(text: string): string {
  if (!/^\s*[[{]/.test(text) || (parseJson(text) === undefined && !text.endsWith("…"))) return text;
  const tokens = text.match(JSON_TOKEN_PATTERN) ?? [];
  const breakLine = (): string => `\n${"  ".repeat(Math.max(0, Math.min(depth, MAX_INDENT_DEPTH)))}`;
  let depth = 0;
  const parts = tokens.map((token, index) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + (/^[}\]]/.test(tokens[index + 1] ?? "") ? "" : breakLine());
    }
    if (token === "}" || token === "]") {
      depth--;
      return (/^[{[]/.test(tokens[index - 1] ?? "") ? "" : breakLine()) + token;
    }
    return token === "," ? `,${breakLine()}` : token === ":" ? ": " : token;
  });
  return parts.join("");
}
