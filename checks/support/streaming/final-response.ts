import { type Exchange, expect, skipAssertion } from "../index.ts";
import { expectTerminalStatus } from "../tasks/response-assertions.ts";
import { findFinalResponse } from "./streams.ts";

export function expectFinalResponse(stream: Exchange): void {
  const response = findFinalResponse(stream);
  if (!response) {
    skipAssertion("the stream has no terminal event with a response");
    return;
  }
  expect(response).toMatchSchema("Response");
  expectTerminalStatus(response);
}
