import indirectAccess from "./indirect-access.ts";
import leaks from "./leaks.ts";
import scope from "./scope.ts";

export default [scope, leaks, indirectAccess].flat();
