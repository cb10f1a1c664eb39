/** Every request of a probe passes through here, so that none changes an object that the run did not create. */

import { throwInconclusive, throwNotApplicable } from "../assert/skip-signals.ts";
import { Client } from "../http/client.ts";
import type { ApiRequest } from "../http/request.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { iterateReferences, type ObjectReference, parseObjectPath } from "../traffic/object-references.ts";
import { isNamedKind, type OwnershipProver } from "./ownership-prover.ts";
import type { Target } from "./target.ts";
import { TaskMemory } from "./task-memory.ts";

export class GuardedClient extends Client {
  private readonly target: Target;
  private readonly prover: OwnershipProver;
  private readonly taskMemory: TaskMemory;

  constructor(
    settings: Client["settings"],
    target: Target,
    prover: OwnershipProver,
    taskMemory = new TaskMemory(target, prover),
  ) {
    super(settings);
    this.target = target;
    this.prover = prover;
    this.taskMemory = taskMemory;
  }

  override withSettings(changes: Partial<Client["settings"]>): Client {
    return new GuardedClient({ ...this.settings, ...changes }, this.target, this.prover, this.taskMemory);
  }

  override async send(...[request, watcher]: Parameters<Client["send"]>): Promise<Exchange> {
    const { target, prover, taskMemory } = this;
    const sendRequest = (guardedRequest: ApiRequest): Promise<Exchange> => super.send(guardedRequest, watcher);
    if (request.method === "GET" || request.path instanceof URL) return sendRequest(request);
    const { kind, id, subresource } = parseObjectPath(request.path);
    const key = request.key === "second" ? "second" : "first";
    requireNoForeignReference(prover, request);
    if (kind && id !== undefined && !(await isMutable(prover, { kind, id }, subresource))) {
      if (kind === "session" && !target.capabilities.has("session_listing") && !prover.ledger.isForeign({ kind, id })) {
        throwNotApplicable("the run changes a session only after it reads its turns, which class Core need not serve");
      }
      rejectRequest(kind);
    }
    if (id !== undefined || request.method !== "POST") return sendRequest(request);
    if (kind === "response") {
      if (target.capabilities.has("session_listing")) await prover.takeBaseline("session", key);
      return taskMemory.sendTask(request, key, sendRequest);
    }
    if (!isNamedKind(kind)) return sendRequest(request);
    await prover.takeBaseline(kind, key);
    const exchange = await sendRequest(request);
    const entry = prover.ledger.findCreatedBy(exchange.request);
    if (entry) await prover.proveOwnership(entry);
    return exchange;
  }
}

async function isMutable(prover: OwnershipProver, reference: ObjectReference, subresource?: string): Promise<boolean> {
  const { ledger } = prover;
  const entry = ledger.findEntry(reference);
  // An id that the server has never returned belongs to no object.
  if (!entry) return !ledger.isForeign(reference);
  if (entry.isDeleted) return true;
  if (subresource === "cancel") {
    // A Core server must cancel a session, and need not list its turns.
    if (entry.kind === "session") await prover.proveOwnership(entry);
    return !ledger.isForeign(entry);
  }
  if (entry.kind === "response" && entry.parent && ledger.isForeign(entry.parent)) return false;
  return prover.proveOwnership(entry);
}

/** A body can add to an object too: a child to a memory, or a turn to a session. */
function requireNoForeignReference({ ledger }: OwnershipProver, { json }: ApiRequest): void {
  for (const reference of iterateReferences(json)) {
    if (reference.kind !== "memory" && reference.kind !== "response") continue;
    if (ledger.isForeign(reference)) rejectRequest(reference.kind);
    const session = reference.kind === "response" ? ledger.findEntry(reference)?.parent : undefined;
    if (session?.ownership === "preexisting") rejectRequest("session");
  }
}

function rejectRequest(kind: string): never {
  const cause = kind === "session" ? "its turns are unreadable or include another client's" : "it may belong to a user";
  return throwInconclusive(`The suite does not modify this ${kind}, because ${cause}. See left_behind in the report`);
}
