import { skipWithCapability } from "../../src/definition/gates.ts";
import { buildIdempotentSender, expectReplay } from "../support/contracts/idempotency.ts";
import { expectListedCount } from "../support/harnesses/settings-assertions.ts";
import { buildSkill } from "../support/harnesses/skill-bundles.ts";
import { buildHarnessBody, type HarnessFields, parseCreatedHarness } from "../support/harnesses/test-harness.ts";
import { getWrittenName, pollHarnessList } from "../support/harnesses/writes.ts";
import {
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  type RequestOptions,
  requireSuccess,
  skipAssertion,
  type TargetClient,
} from "../support/index.ts";
import { sendConcurrently } from "../support/race.ts";

function buildIdempotentCreate(
  server: TargetClient,
  body: HarnessFields,
): (changes?: HarnessFields, options?: RequestOptions) => Promise<Exchange> {
  return buildIdempotentSender(server, "POST", "/v1/harnesses", body);
}

const repeatedCreateProbe = defineProbe({
  async run(server) {
    const sendCreate = buildIdempotentCreate(server, await buildHarnessBody(server, "repeated"));
    const firstHarness = parseCreatedHarness(server, await sendCreate());
    const repeatedCreate = await sendCreate();
    const createWithOtherName = await sendCreate({ name: server.createResourceName("other") });
    const deleteExchange = await server.delete(firstHarness.path);
    return {
      first: firstHarness.created,
      repeat: repeatedCreate,
      renamed: createWithOtherName,
      deleted: deleteExchange,
      afterDelete: await sendCreate(),
    };
  },
});

function buildSkillFields(content: string): HarnessFields {
  return { skills: [buildSkill("keyed", { path: "notes.md", content })] };
}

const concurrentCreatesProbe = defineProbe({
  async run(server) {
    const body = await buildHarnessBody(server, "racing", buildSkillFields("First.\n"));
    const sendCreate = buildIdempotentCreate(server, body);
    const concurrentCreates = await sendConcurrently(server, 4, (options) => sendCreate({}, options));
    const createdHarness = parseCreatedHarness(
      server,
      concurrentCreates.reduce((first, next) => (first.ok ? first : next)),
    );
    const createWithOtherPrompt = await sendCreate({ system_prompt: "Another request." });
    const harnessList = await pollHarnessList(server, createdHarness, "listed");
    const repeatedCreate = await sendCreate();
    // A fingerprint of the request may cover only its top-level scalars.
    const nestedChange = await sendCreate(buildSkillFields("Other.\n"));
    return {
      nestedChange,
      createdHarness,
      concurrentCreates,
      createWithOtherPrompt,
      list: harnessList,
      repeat: repeatedCreate,
      withOtherKey: await buildIdempotentCreate(server, body)(),
    };
  },
});

const createsWithoutCapabilityProbe = defineProbe({
  notApplicableIf: skipWithCapability("harness_idempotency"),
  async run(server) {
    const sendCreate = buildIdempotentCreate(server, await buildHarnessBody(server, "keyed"));
    return {
      first: parseCreatedHarness(server, await sendCreate()),
      second: await sendCreate({ name: server.createResourceName("keyed") }),
    };
  },
});

export default [
  defineCheck({
    id: "F-10",
    title:
      "POST /v1/harnesses repeated with the same Idempotency-Key creates one harness, and a different body returns 409",
    uses: { creates: repeatedCreateProbe },
    verifies: {
      "harnesses.idempotent-create-replay": ({ creates }) =>
        expectReplay(creates.repeat, creates.first, { statuses: [200, creates.first.status] }),
      "harnesses.idempotent-create-key-reused": ({ creates }) =>
        expect(creates.renamed).toHaveError(409, "idempotency_key_reused"),
      "harnesses.idempotent-create-after-delete": ({ creates }) => {
        requireSuccess(creates.deleted, "harnesses.delete");
        expect(creates.afterDelete).toHaveSuccessStatus().atField("id").notToEqual(creates.first.getField("id"));
      },
    },
  }),
  defineCheck({
    id: "F-140",
    title:
      "Concurrent POST /v1/harnesses with one Idempotency-Key create one harness, and a changed setting returns 409",
    uses: { creates: concurrentCreatesProbe },
    verifies: {
      "harnesses.idempotent-create-concurrent": ({ creates: { createdHarness, concurrentCreates } }) =>
        concurrentCreates.map((exchange) =>
          expect(exchange).toHaveSuccessStatus().atField("id").toEqual(createdHarness.id),
        ),
      "harnesses.idempotent-create-key-reused": ({ creates }) => {
        for (const exchange of [creates.createWithOtherPrompt, creates.nestedChange])
          expect(exchange).toHaveError(409, "idempotency_key_reused");
      },
      "harnesses.idempotent-create-replay": ({
        creates: { createdHarness, concurrentCreates, createWithOtherPrompt, list, repeat, withOtherKey },
      }) => {
        if (
          createWithOtherPrompt.ok ||
          concurrentCreates.some((exchange) => exchange.ok && exchange.getField("id").value !== createdHarness.id)
        )
          return skipAssertion("a request with the same Idempotency-Key was not replayed or rejected");
        expectListedCount(list, "name", getWrittenName(createdHarness.created).value, 1);
        expect(repeat).toHaveSuccessStatus().atField("id").toEqual(createdHarness.id);
        // A server may reject a duplicate harness name, but a different key must never return the first harness.
        if (withOtherKey.ok) expect(withOtherKey).atField("id").notToEqual(createdHarness.id);
        else skipAssertion("the request with another Idempotency-Key did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "F-141",
    title:
      "A server without the harness_idempotency capability ignores the Idempotency-Key header on POST /v1/harnesses",
    uses: { creates: createsWithoutCapabilityProbe },
    verifies: {
      "harnesses.idempotency-key-ignored": ({ creates }) =>
        expect(creates.second).toHaveSuccessStatus().atField("id").notToEqual(creates.first.id),
    },
  }),
];
