import indirectAccessChecks from "./indirect-access.ts";
import leakChecks from "./leaks.ts";
import scopeChecks from "./scope.ts";

export default [scopeChecks, leakChecks, indirectAccessChecks].flat();
