import { describe, expect, test } from "vitest";
import { CAPABILITIES } from "../../src/protocol/capabilities.ts";
import { ENDPOINTS, findEndpoint } from "../../src/protocol/endpoints.ts";
import { ERROR_CODES, getErrorType, isErrorCode } from "../../src/protocol/error-codes.ts";

describe("endpoints", () => {
  test("each is found by a request to its own route", () => {
    for (const endpoint of ENDPOINTS) {
      const [method, path] = endpoint.route.replaceAll(/\{\w+\}/g, "x").split(" ");
      expect(findEndpoint(method, path)).toBe(endpoint);
    }
  });

  test.each([
    ["GET", "/v1/environments/runtimes", "GET /v1/environments/runtimes"],
    ["get", "/v1/sessions?cursor=a/b", "GET /v1/sessions"],
    ["GET", "/v1/sessions/s?next=/turns", "GET /v1/sessions/{session_id}"],
    ["PUT", "/v1/environments/e/files/a/b/c.txt?x=1", "PUT /v1/environments/{environment_id}/files/{path}"],
    ["GET", "/v1/sessions/", undefined],
    ["GET", "/v1/sessions/s/nothing", undefined],
    ["GET", "/api/v1/uhp", undefined],
    ["PATCH", "/v1/uhp", undefined],
  ])("%s %s is %s", (method, path, route) => {
    expect(findEndpoint(method, path)?.route).toBe(route);
  });

  test("none is older than its capability", () => {
    expect(ENDPOINTS.filter(({ capability, since }) => capability && since < CAPABILITIES[capability].since)).toEqual(
      [],
    );
  });

  test("only discovery is public", () => {
    expect(ENDPOINTS.filter((endpoint) => endpoint.public).map(({ route }) => route)).toEqual(["GET /v1/uhp"]);
  });
});

describe("error codes", () => {
  test("the first version has 24", () => {
    expect(Object.values(ERROR_CODES).filter(({ since }) => since === "2026-08-11")).toHaveLength(24);
  });

  test("a code has the type of its status, where the status has one", () => {
    expect(ERROR_CODES.memory_forbidden.type).toBe("permission_error");
    expect(ERROR_CODES.preview_unavailable.type).toBeUndefined();
    expect(getErrorType(412)).toBeUndefined();
  });

  test("an inherited name is no code", () => {
    expect(["session_busy", "constructor", 404].map(isErrorCode)).toEqual([true, false, false]);
  });
});
