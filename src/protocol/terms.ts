import { CAPABILITY_NAMES } from "./capabilities.ts";
import { ERROR_CODES } from "./error-codes.ts";
import { SCHEMAS } from "./schemas/index.ts";

/** Event, item and part types that no schema enumerates. */
const OPEN_ENUM_VALUES = `response.in_progress response.content_part.added response.reasoning_summary_part.added
  reasoning function_call function_call_output input_request output_text summary_text input_text input_file
  input_image container_file_citation`.split(/\s+/);

let terms: Set<string> | undefined;

/**
 * Whether `text` is a field name, enum value or error code of UHP, and so is no user's data.
 * Case and underscores are ignored, so that a misspelled field such as `system_prompt` is recognised.
 */
export function isProtocolTerm(text: string): boolean {
  terms ??= collectTerms();
  return text.length < 64 && terms.has(normalizeTerm(text));
}

function collectTerms(): Set<string> {
  const collectedTerms: unknown[] = [...Object.keys(ERROR_CODES), ...CAPABILITY_NAMES, ...OPEN_ENUM_VALUES];
  JSON.stringify(SCHEMAS, (keyword, value) => {
    if (keyword === "properties" && value) collectedTerms.push(...Object.keys(value));
    else if (keyword === "const" || keyword === "enum") collectedTerms.push(value);
    return value;
  });
  return new Set(collectedTerms.flat().flatMap((term) => (typeof term === "string" ? normalizeTerm(term) : [])));
}

function normalizeTerm(text: string): string {
  return text.toLowerCase().replaceAll("_", "");
}
