import { expect } from "vitest";
import { findEndpoint } from "../../src/protocol/endpoints.ts";
import { validateAgainstSchema } from "../../src/protocol/validate.ts";
import { SECOND_KEY_HEADERS, startTestServer } from "./client.ts";

export const getIds = (items) => items.map((item) => item.id);
export const getResultTitles = (recallResult) => recallResult.results.map(({ record }) => record.title);

/** A reference server with a root memory. `requestOk` demands a success that fits the endpoint's schema. */
export async function startMemoryServer(options = {}) {
  const server = startTestServer(options);

  async function requestOk(route, body?, headers?) {
    const httpResponse = await server.call(route, body, headers);
    const [method, path] = route.split(/[ ?]/);
    const { success, schema } = findEndpoint(method, path);
    expect(success, JSON.stringify(httpResponse.body)).toContain(httpResponse.status);
    if (schema)
      expect(validateAgainstSchema(schema, httpResponse.headers.get("UHP-Version"), httpResponse.body)).toEqual([]);
    return httpResponse.body;
  }

  async function create(fields = {}, headers?) {
    const memory = await requestOk("POST /v1/memories", { name: "memory", ...fields }, headers);
    return { ...memory, at: `/v1/memories/${memory.id}` };
  }

  async function remember(memory, title, fields = {}, headers?) {
    const record = await requestOk(`POST ${memory.at}/records`, { title, ...fields }, headers);
    const as = (rel) => ({ rel, memory_id: memory.id, record_id: record.id });
    return { ...record, at: `${memory.at}/records/${record.id}`, as };
  }

  const { written_by: writer } = await remember(await create({}, SECOND_KEY_HEADERS), "mine", {}, SECOND_KEY_HEADERS);
  const grant = (memory, privileges, principal = `${writer.kind}:${writer.id}`) =>
    requestOk(`POST ${memory.at}/grants`, { principal, privileges });

  return { ...server, requestOk, create, remember, grant, root: await create({ name: "root" }) };
}
