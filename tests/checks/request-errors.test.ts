import { expect, test } from "vitest";
import { findRequestError } from "../../src/assert/request-errors.ts";
import { findEndpoint } from "../../src/protocol/endpoints.ts";

test.each([
  ['{"input":"ok"', "errors.invalid-input-unparsable"],
  ['{"input":42}', "errors.invalid-input-wrong-type"],
  ['{"input":"ok"}', undefined],
])("the raw task body %s violates %s", (body, requirementId) => {
  const endpoint = findEndpoint("POST", "/v1/responses");
  const request = { body, endpoint, headers: { "content-type": "application/json" } };
  expect(findRequestError({ request, route: endpoint.route })?.requirementId).toBe(requirementId);
});
