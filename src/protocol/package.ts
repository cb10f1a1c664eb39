import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// Resolved by the package's own name, so that it holds from the source tree and from dist/ alike.
const require = createRequire(import.meta.url);
const packageRoot = dirname(require.resolve("uhp-conformance/package.json"));

export const SUITE_VERSION: string = require("uhp-conformance/package.json").version;

/** The absolute path of a file that ships in this package. */
export function getPackageFilePath(...segments: string[]): string {
  return join(packageRoot, ...segments);
}
