import { createNonce, defineGetProbe, defineProbe, type Exchange, type TargetClient } from "../index.ts";
import { ENVIRONMENTS_PATH } from "./test-environment.ts";

export const PUBLISHED_PIP_VERSION = "24.0";

export const runtimesProbe = defineGetProbe(`${ENVIRONMENTS_PATH}/runtimes`);

export function checkPackage(server: TargetClient, manager: string, spec: string): Promise<Exchange> {
  return server.get(`${ENVIRONMENTS_PATH}/packages/check?${new URLSearchParams({ manager, spec })}`);
}

export const packageLookupsProbe = defineProbe({
  async run(server) {
    const lookUpPackage = (manager: string, spec: string): Promise<Exchange> => checkPackage(server, manager, spec);
    const [known, unknown, pinned, unpublished, badManager, badSpec] = await Promise.all([
      lookUpPackage("pip", "pip"),
      lookUpPackage("pip", `uhp-conformance-${createNonce()}`),
      lookUpPackage("pip", `pip==${PUBLISHED_PIP_VERSION}`),
      lookUpPackage("pip", "pip==0.0.0.1"),
      lookUpPackage("cargo", "serde"),
      lookUpPackage("pip", "== no spec =="),
    ]);
    const latestVersionLookup = await lookUpPackage(
      "pip",
      `pip==${known.getField("latest").string || PUBLISHED_PIP_VERSION}`,
    );
    return { known, unknown, latest: latestVersionLookup, pinned, unpublished, badManager, badSpec };
  },
});
