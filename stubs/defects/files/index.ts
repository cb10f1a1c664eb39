import artifacts from "./artifacts.ts";
import boundaries from "./boundaries.ts";
import downloads from "./downloads.ts";
import inputs from "./inputs.ts";
import scope from "./scope.ts";

export default [inputs, artifacts, downloads, scope, boundaries].flat();
