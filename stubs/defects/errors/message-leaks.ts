import { defineDefect, mutateErrorResponse, type ServerPatch, setField } from "../../patches/index.ts";

function setErrorMessage(code: string, message: string): ServerPatch {
  return mutateErrorResponse(code, setField("error.message", message));
}

export default [
  defineDefect(
    "python-traceback-in-message",
    "errors.message-no-stack-trace",
    setErrorMessage("harness_not_found", 'Traceback (most recent call last):\n  File "/app/main.py", line 7, in read'),
  ),
  defineDefect(
    "parser-stack-in-message",
    "errors.message-no-stack-trace",
    setErrorMessage("invalid_input", "SyntaxError: Unexpected end of JSON input\n    at JSON.parse (<anonymous>)"),
  ),
  defineDefect(
    "file-path-in-message",
    "errors.message-no-file-paths",
    setErrorMessage("harness_not_found", "There is no such harness in /var/lib/uhp/harnesses."),
  ),
  defineDefect(
    "internal-host-in-message",
    "errors.message-no-hostnames",
    setErrorMessage("harness_not_found", "The store at db-1.internal has no such harness."),
  ),
  defineDefect(
    "message-of-several-sentences",
    "errors.message-one-sentence",
    setErrorMessage("missing_credential", "There is no token. Make one in the console. Then try again."),
  ),
];
