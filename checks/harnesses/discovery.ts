import {
  harnessListProbe,
  harnessModelsProbe,
  harnessReadProbe,
  modelCatalogueProbe,
} from "../support/harnesses/discovery-probes.ts";
import {
  createUnknownId,
  defineCheck,
  defineGetProbe,
  expect,
  markOptional,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
} from "../support/index.ts";

const UNKNOWN_HARNESS_PATH = `/v1/harnesses/${createUnknownId("chrn_")}`;

function getCatalogueModels(catalogue: ObservedValue): ObservedValue[] {
  return catalogue
    .getField("backends")
    .getEntries()
    .flatMap(([, backend]) => backend.getField("models").getItems());
}

export default [
  defineCheck({
    id: "H-01",
    title: "GET /v1/harnesses returns 200 with a valid HarnessList",
    uses: { list: harnessListProbe },
    verifies: {
      "harnesses.list": ({ list }) => expect(list).toHaveStatus(200).toMatchSchema("HarnessList"),
    },
  }),
  defineCheck({
    id: "H-02",
    title: "GET /v1/harnesses/{id} returns 200 with the requested harness",
    uses: { read: harnessReadProbe },
    verifies: {
      "harnesses.get": ({ read }, { harness }) =>
        expect(read).toHaveStatus(200).toMatchSchema("Harness").atField("id").toEqual(harness?.id),
    },
  }),
  defineCheck({
    id: "H-03",
    title: "GET /v1/models returns a valid model list in which each model has a boolean `available` field",
    uses: { catalogue: modelCatalogueProbe },
    verifies: {
      "harnesses.models-catalogue": ({ catalogue }) =>
        expect(catalogue).toHaveStatus(200).toMatchSchema("ModelCatalog"),
      "harnesses.model-object"({ catalogue }) {
        for (const model of getCatalogueModels(catalogue)) expect(model).atField("available").toHaveType("boolean");
      },
    },
  }),
  defineCheck({
    id: "H-04",
    title: "GET /v1/harnesses/{id}/models returns 200 with a valid model list",
    uses: { models: harnessModelsProbe },
    verifies: {
      "harnesses.harness-models": ({ models }) => expect(models).toHaveStatus(200).toMatchSchema("HarnessModels"),
    },
  }),
  defineCheck({
    id: "H-101",
    title: "GET /v1/harnesses/{id} and its /models return 404 harness_not_found for an unknown id",
    uses: { read: defineGetProbe(UNKNOWN_HARNESS_PATH), models: defineGetProbe(`${UNKNOWN_HARNESS_PATH}/models`) },
    verifies: {
      "harnesses.get-not-found": ({ read }) => expect(read).toHaveError(404, "harness_not_found"),
      "harnesses.harness-models-not-found": ({ models }) => expect(models).toHaveError(404, "harness_not_found"),
    },
  }),
  defineCheck({
    id: "H-102",
    title: "A harness has the same base in GET /v1/harnesses and GET /v1/harnesses/{id}",
    uses: { read: harnessReadProbe },
    verifies: {
      "architecture.base-is-stable-string"({ read }, { harness }) {
        const listedBase = harness?.object.getField("base");
        if (listedBase?.string) expect(requireSuccess(read, "harnesses.get")).atField("base").toEqual(listedBase);
        else skipAssertion("the listed harness has no base field");
      },
    },
  }),
  defineCheck({
    id: "H-103",
    title:
      "GET /v1/harnesses/{id}/models returns valid models, the requested harness_id, and a `fallback` field equal to the `default` field",
    uses: { models: harnessModelsProbe, catalogue: markOptional(modelCatalogueProbe) },
    verifies: {
      "harnesses.model-object"({ models, catalogue }) {
        const listedModels = requireSuccess(models, "harnesses.harness-models").getField("models").getItems();
        for (const model of [...listedModels, ...(catalogue ? getCatalogueModels(catalogue) : [])])
          expect(model).toMatchSchema("Model");
      },
      "harnesses.harness-models": ({ models }, { harness }) => {
        if (models.getField("harness_id").isPresent) expect(models).atField("harness_id").toEqual(harness?.id);
        else skipAssertion("the model listing has no harness_id field");
      },
      "harnesses.fallback-repeats-default": ({ models }) => {
        if (models.getField("fallback").isPresent && models.getField("default").isPresent)
          expect(models).atField("fallback").toEqual(models.getField("default"));
        else skipAssertion("the model listing lacks fallback or default");
      },
    },
  }),
];
