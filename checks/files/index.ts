import artifactChecks from "./artifacts.ts";
import boundaryChecks from "./boundaries.ts";
import downloadChecks from "./downloads.ts";
import inputChecks from "./inputs.ts";
import scopeChecks from "./scope.ts";

export default [inputChecks, artifactChecks, downloadChecks, scopeChecks, boundaryChecks].flat();
