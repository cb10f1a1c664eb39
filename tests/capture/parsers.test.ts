import * as fc from "fast-check";
import { expect, test } from "vitest";
import { UserError } from "../../src/index.ts";
import { auditText, buildEntry, buildResponse, formatStream } from "./samples.ts";

const PARAMETERS = {
  seed: Number(process.env.UHP_MUTATION_SEED ?? 19),
  numRuns: Number(process.env.UHP_MUTATIONS ?? 300),
};
const ENTRIES = [
  buildEntry({ json: { input: "a", stream: true }, body: formatStream() }),
  buildEntry({ method: "GET", path: "/v1/responses/resp_1", body: buildResponse() }),
];

/** Either a report with no internal error, or a `UserError`. */
async function expectNoCrash(text) {
  const result = await auditText(text, { protocolVersion: "2026-10-19" }).catch((error) => error);
  if (result instanceof UserError) return;
  if (result instanceof Error) throw result;
  expect(result.checks.flatMap(({ traceback }) => traceback ?? [])).toEqual([]);
}

function listMembers(container) {
  if (typeof container !== "object" || container === null) return [];
  return Object.keys(container).flatMap((key) => [[container, key], ...listMembers(container[key])]);
}

test("no replacement of a HAR's values crashes the audit", async () => {
  const replacements = fc.array(fc.tuple(fc.nat(), fc.jsonValue({ maxDepth: 2 })), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(replacements, (pairs) => {
    const har = { log: { entries: structuredClone(ENTRIES) } };
    const members = listMembers(har);
    for (const [index, value] of pairs) {
      const [container, key] = members[index % members.length];
      container[key] = value;
    }
    return expectNoCrash(JSON.stringify(har));
  });
  await fc.assert(property, PARAMETERS);
});

test.each([
  ["raw capture", `HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n${formatStream()}`],
  ["HAR file", JSON.stringify({ log: { entries: ENTRIES } })],
])(
  "no edit of a %s's text crashes the audit",
  async (_, original) => {
    const insertion = fc.oneof(
      fc.string({ unit: "binary" }),
      fc.constantFrom("\n\n", "\r", "data:", "HTTP/2 500\n\n", "null", "\n\n5\r\ndata", "\n> GET / HTTP/2\n< \n", '"'),
    );
    const edits = fc.array(fc.tuple(fc.nat(original.length), fc.nat(60), insertion), { minLength: 1, maxLength: 4 });
    const applyEdit = (text, [offset, length, inserted]) =>
      text.slice(0, offset) + inserted + text.slice(offset + length);
    await fc.assert(
      fc.asyncProperty(edits, (list) => expectNoCrash(list.reduce(applyEdit, original))),
      PARAMETERS,
    );
  },
  120_000,
);
