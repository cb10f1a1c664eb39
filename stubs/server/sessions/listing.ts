import { z } from "zod";
import type { Caller } from "../access/auth.ts";
import { parseInput } from "../json.ts";
import { Service } from "../service.ts";
import type { Session } from "./types.ts";

const Query = z.object({
  limit: z.coerce.number().int().min(1).max(100).default(20),
  cursor: z.coerce.number().int().positive().optional(),
  harness: z.string().optional(),
});

type ListQuery = z.infer<typeof Query>;

/** Lists sessions newest first. A cursor is a serial number, so it stays valid across creations and deletions. */
export class SessionListingService extends Service {
  private readonly bySerial: Session[] = [];

  addSession(session: Session): void {
    this.bySerial.push(session);
  }

  removeSession(session: Session): void {
    const index = this.countSessionsBefore(session.serial);
    if (this.bySerial[index] === session) this.bySerial.splice(index, 1);
  }

  /** An empty parameter counts as absent. */
  parseQuery(parameters: Record<string, string | undefined>): ListQuery {
    return parseInput(Query, Object.fromEntries(Object.entries(parameters).filter(([, value]) => value !== "")));
  }

  shouldListSession(caller: Caller, session: Session, query: ListQuery): boolean {
    const { scope, sessions } = this.services;
    const matchesHarness = query.harness === undefined || session.harness.id === query.harness;
    return matchesHarness && scope.isVisibleTo(caller, session, "session") && !sessions.isHidden(session);
  }

  getPage(caller: Caller, query: ListQuery): { sessions: Session[]; nextCursor: string | null } {
    const sessions: Session[] = [];
    for (let index = this.countSessionsBefore(query.cursor ?? Number.POSITIVE_INFINITY) - 1; index >= 0; index--) {
      const session = this.bySerial[index];
      if (!session || !this.shouldListSession(caller, session, query)) continue;
      // Only a session beyond a full page shows that another page exists.
      if (sessions.length === query.limit) return { sessions, nextCursor: String(sessions.at(-1)?.serial) };
      sessions.push(session);
    }
    return { sessions, nextCursor: null };
  }

  private countSessionsBefore(serial: number): number {
    let [low, high] = [0, this.bySerial.length];
    while (low < high) {
      const middleIndex = (low + high) >>> 1;
      if ((this.bySerial[middleIndex]?.serial ?? serial) < serial) low = middleIndex + 1;
      else high = middleIndex;
    }
    return low;
  }
}
