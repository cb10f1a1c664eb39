import { expect, test } from "vitest";
import { buildCause, getStatusKind, getValueKind } from "../../src/assert/cause.ts";
import { formatLocation } from "../../src/assert/format.ts";
import { DERIVED_LABELS } from "../../src/traffic/derived-labels.ts";
import { DerivedValue } from "../../src/traffic/observed-value.ts";

const RELEASED_LABELS = `address asked of the MCP server
arguments
as a principal
binary files
brought along
bytes
bytes of large.txt
data that is not a JSON object
default_memory_id
edge from {} to {}
enabled
entries marked default
entries with that {}
events
events after it
field names
file contents
files and their hashes
files cited
form of the error
further stated records
grant {}
grants to {}
grounds of the refusal
header Accept at the MCP server
header {} at the MCP server {}
headers
in lower case
in step
input_request items
installed
items
its parent
its words
joined deltas
last segment
length
listed
longest silence in ms
loops
message text
ms to answer
names
names in {}
nodes
number of other turns
number of plugins
number of sessions
number of turns
numbers of the imported {} messages
other data
output of {}
page size
paths
plugins, if present
privileges
Python version
queries named renewals
ranked results
record ids
record {}
records taken
records that mention {}
references to the hidden record
reply
report of the stdio process
results brought by contradicts
results with the record
roles of the user's words
settings
size in bytes
status
substance
targets of {}
terminal event
terminal events
text
the assistant's text
the runs started, in order
tool results
transport
turns
turns from the source
types besides entity
versions of the record listed
who holds what`.split("\n");

const exchange = { route: "GET /v1/sessions", request: { method: "GET", path: "/v1/sessions" } };
const body = new DerivedValue([], { exchange, path: [] });
const getCause = (location) => buildCause("a.b", location, "null", (text) => text);

test("DERIVED_LABELS keeps every label that a baseline may store", () => {
  expect(Object.keys(DERIVED_LABELS)).toEqual(expect.arrayContaining(RELEASED_LABELS));
});

test("a cause has the frozen label, and `where` has the display text", () => {
  const { location } = body.deriveValue("loops", true);
  expect(getCause(location)).toBe("a.b: GET /v1/sessions /(loops): null");
  expect(formatLocation(location)).toBe("GET /v1/sessions, /(cursor repeats)");
});

test.each([
  [{ exchange, within: "request", path: ["input"] }, "GET /v1/sessions request /input"],
  [{ exchange, within: "header etag", path: [] }, "GET /v1/sessions header etag"],
  [{ exchange, within: "event 7 (error)", path: ["a", 0, "3", "id_12"] }, "GET /v1/sessions event /a/*/*/*"],
  [{ exchange: { request: { method: "GET", isLink: true } }, path: [] }, "GET (link)"],
  [{ exchange: { request: { method: "PUT" } }, path: [] }, "PUT (other path)"],
  [body.findItem("id", "x").location, "GET /v1/sessions /[id]"],
  [body.pluckField("id").location, "GET /v1/sessions /*/id"],
])("the location in a cause is frozen (%#)", (location, expected) => {
  expect(getCause(location)).toBe(`a.b: ${expected}: null`);
});

test("the kinds in a cause are frozen", () => {
  expect([undefined, null, [], {}, "", 1, true].map(getValueKind).join()).toBe(
    "nothing,null,array,object,string,number,boolean",
  );
  expect(getStatusKind({ status: 500 })).toBe("status 500");
  expect(getStatusKind({ status: 404, errorCode: "not_found" })).toBe("status 404 not_found");
});
