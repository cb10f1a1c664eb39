import type { Caller } from "../access/auth.ts";
import type { Harness } from "../harnesses/types.ts";
import type { Actor } from "./model.ts";
import { MemoryService } from "./service.ts";

/** Which member a request or a harness acts as. */
export class MemberService extends MemoryService {
  getHumanActor(caller: Caller): Actor {
    return { id: `user_${caller.principal}`, type: "human", caller };
  }

  /** A shared harness has one agent per principal. Otherwise one principal's grants would apply to another. */
  getAgentActor(caller: Caller, harness: Harness): Actor {
    return { id: harness.owner === null ? `${harness.id}_${caller.principal}` : harness.id, type: "agent", caller };
  }
}
