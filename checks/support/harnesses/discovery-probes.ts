import { defineGetProbe, defineProbe, type Exchange, encodePath, type Probe, throwInconclusive } from "../index.ts";

export const harnessListProbe = defineGetProbe("/v1/harnesses");
export const modelCatalogueProbe = defineGetProbe("/v1/models");

function defineSelectedHarnessProbe(buildPath: (id: string) => string): Probe<Exchange> {
  return defineProbe({
    async run(server) {
      const { harness } = server.target;
      return harness
        ? server.get(buildPath(harness.id))
        : throwInconclusive("GET /v1/harnesses lists no harness. Create one");
    },
  });
}

export const harnessReadProbe = defineSelectedHarnessProbe((id) => encodePath`/v1/harnesses/${id}`);
export const harnessModelsProbe = defineSelectedHarnessProbe((id) => encodePath`/v1/harnesses/${id}/models`);
