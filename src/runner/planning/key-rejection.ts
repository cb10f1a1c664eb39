import { UserError } from "../../common/user-error.ts";
import type { Exchange } from "../../traffic/exchange.ts";

export function createKeyRejectedError(exchange: Exchange, flag: string, variable: string): UserError {
  const serverMessage = exchange.getField("error.message").string;
  const problem = exchange.request.credential === "none" ? "requires an API key" : `rejected ${flag}`;
  return new UserError(
    `The server ${problem} (${exchange.status}${serverMessage ? `: ${serverMessage}` : ""}). Pass a valid key with ${flag} or ${variable}.`,
  );
}
