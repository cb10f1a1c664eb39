import * as fc from "fast-check";
import { createStatefulPatch, interceptRequest, mutateAnyResponse, mutateEvent } from "../../stubs/patches/index.ts";

const buildNestedArray = (levels) => (levels === 0 ? 0 : [buildNestedArray(levels - 1)]);

// No address here is on loopback, so the reference server contacts none that a probe hands back to it.
const HOSTILE_TEXTS = [
  ...["", " ", ".", "..", "../..", "a/b?c#d", "%", "%zz", "\\", "\0", "a\r\nb: c", "\ud800", "名前😀", "\u001b[2J"],
  ...["__proto__", "constructor", "toString", "(", "[a-", "*", "$&", "{", "null", "-1", "NaN", "9999-99-99"],
  ...["/", "//", "http://", "http://[", "https://a.invalid:99999/", "https://u:p@a.invalid/%", "//a.invalid/x"],
  ...["javascript:void 0", "data:,x", "mailto:a@a.invalid"],
];
const OTHER_TYPES = [
  ...[true, false, 0, -1, 0.5, "text", [], {}, [null], [[]], [{}], [1, "a"]],
  ...[{ id: {} }, { length: -1 }, JSON.parse('{"__proto__":null}')],
  // These throw when they are made into text.
  ...[{ toString: 0 }, { toString: null, id: "a" }, [{ toString: 0 }]],
];

function enlargeValue(value) {
  if (typeof value === "string") return value.padEnd(100_000, "x");
  if (Array.isArray(value)) return [...value, ...Array(300).fill(value.length < 20 ? value[0] : 0)];
  return typeof value === "number" ? Number.MAX_VALUE : buildNestedArray(150);
}

const pickOneOf = (values) => fc.constantFrom(...values);
const buildReplacementArbitrary = (values) => pickOneOf(values).map((value) => () => structuredClone(value));
const smallChange = fc.oneof(
  buildReplacementArbitrary([undefined, null]),
  buildReplacementArbitrary(OTHER_TYPES),
  buildReplacementArbitrary(HOSTILE_TEXTS),
);
const change = fc.oneof(
  { weight: 12, arbitrary: smallChange },
  pickOneOf([enlargeValue, (value) => [value], JSON.stringify]),
);

function listFieldLocations(parent, key) {
  const value = parent[key];
  const isBranch = typeof value === "object" && value !== null && !(value instanceof Uint8Array);
  return [[parent, key], ...(isBranch ? Object.keys(value).flatMap((child) => listFieldLocations(value, child)) : [])];
}

function mutateField([parent, key], next) {
  parent[key] = next(parent[key] instanceof Uint8Array ? Buffer.from(parent[key]).toString() : parent[key]);
}

const singleFieldMutation = fc.tuple(fc.nat(), change).map(([pick, next]) => (message) => {
  const locations = listFieldLocations(message, "body");
  mutateField(locations[pick % locations.length], next);
});

/** Preserves the id, status and type fields that probes depend on, so that the other mutations reach the checks. */
const multiFieldMutation = fc.tuple(fc.nat(), fc.integer({ min: 1, max: 5 }), smallChange).map(([pick, step, next]) => {
  const isPreserved = ([parent, key]) => /^(.*_)?(id|status|type)$/.test(key) || parent[key] instanceof Object;
  return (message) => {
    const locations = listFieldLocations(message, "body").filter(
      (location, index) => (pick + index) % step === 0 && !isPreserved(location),
    );
    for (const location of locations) mutateField(location, next);
  };
});

const unknownFieldMutation = smallChange.map((next) => (message) => {
  const values = listFieldLocations(message, "body").map(([parent, key]) => parent[key]);
  for (const value of values) if (value?.constructor === Object) value.unknown = next();
});

const fieldMutation = fc.oneof(
  { weight: 6, arbitrary: singleFieldMutation },
  { weight: 3, arbitrary: multiFieldMutation },
  unknownFieldMutation,
);

const headerValue = fc.option(pickOneOf(HOSTILE_TEXTS.filter((text) => /^[ -~]*$/.test(text))), { freq: 2 });
const headerMutation = fc.tuple(fc.nat(), headerValue).map(([pick, value]) => ({ headers }) => {
  const names = [...headers.keys(), "location", "retry-after"];
  const name = names[pick % names.length];
  if (value === null) headers.delete(name);
  else headers.set(name, value);
});

const anyStatus = fc.oneof(
  fc.integer({ min: 200, max: 599 }),
  pickOneOf([200, 202, 204, 302, 401, 404, 409, 429, 503]),
);
const statusMutation = anyStatus.map((status) => (message) => Object.assign(message, { status }));

const httpResponseMutation = fc.oneof({ weight: 12, arbitrary: fieldMutation }, headerMutation, statusMutation);
const chunking = fc.record({ size: fc.integer({ min: 1, max: 200 }), cutAfter: fc.option(fc.nat(20), { freq: 2 }) });

/** Splits the start of a body into pieces of one size, and may end it early. */
function rechunkBody(response, { size, cutAfter }) {
  const maxChunkCount = cutAfter ?? 100;
  let pieces = 0;
  const splitter = new TransformStream({
    transform(chunk, out) {
      let offset = 0;
      for (; offset < chunk.length && pieces < maxChunkCount; offset += size, pieces++)
        out.enqueue(chunk.subarray(offset, offset + size));
      if (offset >= chunk.length) return;
      if (cutAfter === null) out.enqueue(chunk.subarray(offset));
      else out.terminate();
    },
  });
  return new Response(response.body.pipeThrough(splitter), response);
}

/** Builds a function that returns a value of `arbitrary` about once in `gap` calls, and otherwise undefined. */
function buildSparseGenerator(arbitrary, gap) {
  const supply = fc.iterator(fc.noBias(fc.tuple(fc.nat(2 * (gap - 1)), arbitrary)), { minLength: Infinity });
  return supply.map((stream) => {
    let [wait, value] = stream.next().value;
    return () => {
      if (wait-- > 0) return undefined;
      const due = value;
      [wait, value] = stream.next().value;
      return due;
    };
  });
}

/**
 * Generates a patch that mutates about one in `gap` HTTP responses and events, and calls `onMutation` each time.
 * With `isPersistent`, the latest mutation of a route is repeated on all its responses, like a real defect.
 */
export function buildMutatorArbitrary(gap, isPersistent, onMutation) {
  const supplies = fc.tuple(
    buildSparseGenerator(httpResponseMutation, gap),
    buildSparseGenerator(fieldMutation, gap),
    buildSparseGenerator(chunking, gap * 20),
  );
  return supplies.map(([nextResponseMutation, nextEventMutation, nextChunking]) => {
    const latest = new Map();
    const applyMutation = (next, key, message) => {
      const mutate = next();
      if (mutate) onMutation();
      if (mutate && isPersistent) latest.set(key, mutate);
      (mutate ?? latest.get(key))?.(message);
    };
    return createStatefulPatch(() => [
      mutateEvent("*", (event) => applyMutation(nextEventMutation, event.body.type, event)),
      mutateAnyResponse("*", (exchange) => applyMutation(nextResponseMutation, exchange.call.route, exchange)),
      interceptRequest("*", async ({ request, next }) => {
        const response = await next(request);
        const pieces = response.body && nextChunking();
        if (pieces) onMutation();
        return pieces ? rechunkBody(response, pieces) : response;
      }),
    ]);
  });
}
