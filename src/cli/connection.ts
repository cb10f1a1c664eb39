import { UserError } from "../common/user-error.ts";
import type { RunOptions } from "../runner/options.ts";

const HEADER_VARIABLE_PREFIX = "UHP_HEADER_";

export interface ConnectionFlags {
  url?: string;
  baseUrl?: string;
  header?: string[];
  urlFromConfig?: string;
  headerFromConfig?: string[];
}

/** The options that commander cannot resolve by itself. A flag overrides the environment, which overrides `--config`. */
export function parseConnectionFlags(flags: ConnectionFlags): Pick<RunOptions, "url" | "headers"> {
  const url = flags.url ?? flags.baseUrl ?? (process.env.UHP_URL || flags.urlFromConfig);
  if (!url) {
    throw new UserError("--url is missing. Pass the server's base URL or set UHP_URL, or try `uhp-conformance demo`.");
  }
  const environmentHeaders = Object.entries(process.env)
    .filter(([variable, value]) => variable.startsWith(HEADER_VARIABLE_PREFIX) && value)
    .map(([variable, value]) => `${variable.slice(HEADER_VARIABLE_PREFIX.length).replaceAll("_", "-")}:${value}`);
  const headers = [...(flags.headerFromConfig ?? []), ...environmentHeaders, ...(flags.header ?? [])];
  return { url, headers: Object.fromEntries(headers.map(parseHeader)) };
}

function parseHeader(text: string): [name: string, value: string] {
  const colonIndex = text.indexOf(":");
  // The value may be a secret without its header name, so the message omits it.
  if (colonIndex < 1) throw new UserError('A --header has no name. Write it as "Name: value".');
  return [text.slice(0, colonIndex).trim().toLowerCase(), text.slice(colonIndex + 1)];
}
