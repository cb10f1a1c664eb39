export interface ShellCommand {
  /** The operator that joins it to the command before. */
  precedingOperator: string;
  argv: string[];
  /** Where `>` or `>>` sends its output. */
  redirect?: { path: string; append: boolean };
  /** Whether `2>` redirects its stderr away from the agent. */
  discardsStderr: boolean;
}

const TOKEN_PATTERN = /&&|\|\||[;\n]|2>&1|2>|>>|>|(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s;&|>'"\\])+/gs;
const WORD_SEGMENT = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^'"\\]+)/gs;
const ESCAPE_OR_VARIABLE = /\\(["\\$`])|\$(\w+)|\$\{(\w+)\}/g;

/** Parses a command line: words, quotes, variables, redirection, and the operators `&&`, `||` and `;`. */
export function parseCommands(line: string, variables: ReadonlyMap<string, string>): ShellCommand[] {
  const tokens: string[] = line.match(TOKEN_PATTERN) ?? [];
  let command: ShellCommand = { precedingOperator: ";", argv: [], discardsStderr: false };
  const commands = [command];
  for (let token = tokens.shift(); token !== undefined; token = tokens.shift()) {
    if (["&&", "||", ";", "\n"].includes(token)) {
      command = { precedingOperator: token, argv: [], discardsStderr: false };
      commands.push(command);
    } else if (token === ">" || token === ">>") {
      command.redirect = { path: expandWord(tokens.shift() ?? "", variables), append: token === ">>" };
    } else if (token === "2>") {
      tokens.shift();
      command.discardsStderr = true;
    } else if (token !== "2>&1") {
      command.argv.push(expandWord(token, variables));
    }
  }
  return commands.filter(({ argv, redirect }) => argv.length > 0 || redirect);
}

function expandWord(word: string, variables: ReadonlyMap<string, string>): string {
  const substituteVariables = (text: string): string =>
    text.replace(ESCAPE_OR_VARIABLE, (_, escaped, bare, braced) => escaped ?? variables.get(bare ?? braced) ?? "");
  return word.replace(
    WORD_SEGMENT,
    (_, single, double, escaped, unquoted) => single ?? escaped ?? substituteVariables(double ?? unquoted),
  );
}
