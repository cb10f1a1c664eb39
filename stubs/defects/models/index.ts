/** Defects that show only after a certain order of operations. */
import environments from "./environments.ts";
import harnesses from "./harnesses.ts";
import memories from "./memories.ts";
import sessions from "./sessions.ts";

export default [sessions, harnesses, environments, memories].flat();
