import { isDeepStrictEqual } from "node:util";
import { expectHarnessUnchanged } from "../support/harnesses/settings-assertions.ts";
import { buildSkill } from "../support/harnesses/skill-bundles.ts";
import {
  buildUpdateBody,
  createHarness,
  type HarnessFields,
  type TestHarness,
} from "../support/harnesses/test-harness.ts";
import { getWrittenName, type HarnessUpdate, readTestHarness, updateHarness } from "../support/harnesses/writes.ts";
import {
  createUnknownId,
  defineCheck,
  defineProbe,
  type Exchange,
  encodePath,
  expect,
  skipAssertion,
  type TargetClient,
  throwNotApplicable,
} from "../support/index.ts";
import { sendConcurrently } from "../support/race.ts";

/** Each setting is changed separately, because an ETag may be derived from only some of them. */
const CHANGED_SETTINGS = {
  system_prompt: "Changed.",
  max_step: 7,
  timeout_seconds: 70,
  disabled_tools: ["WebSearch"],
  skills: [buildSkill("tagged")],
};

async function requireEtag(server: TargetClient, harness: TestHarness): Promise<string> {
  const { etag } = (await readTestHarness(server, harness)).headers;
  return etag ?? throwNotApplicable("GET /v1/harnesses/{id} returns no ETag header");
}

/** Different updates with the same If-Match. The first to be applied makes it stale for the others. */
const concurrentUpdatesProbe = defineProbe({
  async run(server) {
    const harness = await createHarness(server, "etag-race");
    const headers = { "if-match": await requireEtag(server, harness) };
    return sendConcurrently(server, 4, (options) =>
      server.put(harness.path, { ...harness.body, name: server.createResourceName("etag") }, { ...options, headers }),
    );
  },
});

/** Updates one harness with each kind of If-Match value. */
const conditionalUpdatesProbe = defineProbe({
  async run(server) {
    const harness = await createHarness(server, "etag");
    const initialEtag = await requireEtag(server, harness);
    const updateIfMatch = (ifMatch: string | null, fields?: HarnessFields): Promise<HarnessUpdate> =>
      updateHarness(
        server,
        harness,
        { ...harness.body, name: server.createResourceName("etag"), ...fields },
        { headers: { "if-match": ifMatch } },
      );
    const currentEtagUpdate = await updateIfMatch(initialEtag);
    const unconditionalUpdate = await updateIfMatch(null);
    const wildcardUpdate = await updateIfMatch("*");
    const settings: HarnessFields = { name: wildcardUpdate.read.getField("name").value };
    const singleFieldUpdates: HarnessUpdate[] = [];
    for (const [field, value] of Object.entries(CHANGED_SETTINGS)) {
      const settingUpdate = await updateIfMatch(null, { ...settings, [field]: value });
      if (settingUpdate.exchange.ok) settings[field] = value;
      singleFieldUpdates.push(settingUpdate);
    }
    const staleEtagUpdate = await updateIfMatch(initialEtag);
    const staleAndInvalid = await updateIfMatch(initialEtag, { max_step: "many" });
    const headers = { "if-match": initialEtag };
    const unknownHarnessUpdate = await server.put(encodePath`/v1/harnesses/${createUnknownId("chrn_")}`, harness.body, {
      headers,
    });
    return {
      currentEtagUpdate,
      unconditionalUpdate,
      wildcardUpdate,
      singleFieldUpdates,
      stale: staleEtagUpdate,
      staleAndInvalid,
      unknown: unknownHarnessUpdate,
    };
  },
});

function hasChanged(before: Exchange, after: Exchange): boolean {
  return !isDeepStrictEqual(buildUpdateBody(before), buildUpdateBody(after));
}

function expectUpdateApplied({ exchange, read }: HarnessUpdate): void {
  expect(exchange).toHaveSuccessStatus();
  if (exchange.ok) expect(read).atField("name").toEqual(getWrittenName(exchange));
  else skipAssertion("PUT /v1/harnesses/{id} did not return 2xx");
}

function expectAppliedWithEtag(saved: HarnessUpdate): void {
  expectUpdateApplied(saved);
  expect(saved.exchange).atHeader("etag").toEqual(saved.read.getHeader("etag"));
}

export default [
  defineCheck({
    id: "F-150",
    title: "PUT /v1/harnesses/{id} succeeds and changes the ETag when If-Match is the current ETag, is *, or is absent",
    uses: { updates: conditionalUpdatesProbe },
    verifies: {
      "harnesses.etag-strong-and-changing": ({ updates: { unconditionalUpdate, singleFieldUpdates } }) => {
        expect(unconditionalUpdate.before)
          .atHeader("etag")
          .toMatch(/^"[^"]*"$/, "a strong entity tag");
        for (const { exchange, before, read } of [unconditionalUpdate, ...singleFieldUpdates]) {
          if (exchange.ok && hasChanged(before, read))
            expect(read).atHeader("etag").notToEqual(before.getHeader("etag"));
          else skipAssertion("the update did not return 2xx or changed no field");
        }
      },
      "harnesses.if-match-current": ({ updates }) => expectAppliedWithEtag(updates.currentEtagUpdate),
      "harnesses.if-match-star": ({ updates }) => expectAppliedWithEtag(updates.wildcardUpdate),
      "harnesses.if-match-absent": ({ updates }) => expectUpdateApplied(updates.unconditionalUpdate),
    },
  }),
  defineCheck({
    id: "F-151",
    title:
      "PUT /v1/harnesses/{id} with a stale If-Match returns 412 even if the body is invalid, but returns 404 if the id is unknown",
    uses: { updates: conditionalUpdatesProbe },
    verifies: {
      "harnesses.if-match-stale": ({ updates: { stale } }) => {
        expect(stale.exchange).toHaveError(412, "precondition_failed");
        if (!stale.exchange.ok) expectHarnessUnchanged(stale);
        else skipAssertion("the update with a stale ETag returned 2xx");
      },
      "harnesses.if-match-before-body": ({ updates }) => expect(updates.staleAndInvalid.exchange).toHaveStatus(412),
      "harnesses.if-match-after-scope": ({ updates }) => expect(updates.unknown).toHaveStatus(404),
    },
  }),
  defineCheck({
    id: "F-524",
    title: "Of concurrent PUT /v1/harnesses/{id} requests with the same If-Match, at most one is applied",
    uses: { updates: concurrentUpdatesProbe },
    verifies: {
      "harnesses.if-match-stale"({ updates }) {
        const appliedUpdate =
          updates.find(({ ok }) => ok) ??
          throwNotApplicable("none of the concurrent PUT /v1/harnesses/{id} requests returned 2xx");
        // A server may also reject a concurrent write as a conflict, or for its load.
        for (const update of updates.filter((other) => other !== appliedUpdate))
          expect(update).toHaveStatusMatching(
            "status 412, since another update was applied",
            (status) => !update.ok && status !== 500,
          );
      },
    },
  }),
];
