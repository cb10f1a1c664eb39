/** A session with its responses, artifacts and share links. */
import type { Command, Model, Read } from "../../src/explore/model.ts";
import { buildArtifactPath, collectSessionArtifacts } from "../support/files/session-artifacts.ts";
import {
  type Exchange,
  encodePath,
  expect,
  requireCompletedTask,
  requireSuccess,
  type Target,
  type TargetClient,
} from "../support/index.ts";
import { buildTextSample, buildWriteFileStep } from "../support/sample-files.ts";
import { DEAD_LINK_STATUSES, publishShare, requireOpenShare } from "../support/sessions/share.ts";
import { buildSecondKeyRead, expectNotFoundStatus, isHiddenFromSecondKey } from "./reads.ts";

const MAX_TURN_COUNT = 3;

interface Turn {
  id: string;
  path: string;
  isDeleted: boolean;
  /** What the agent wrote in this turn, as first downloaded. */
  artifacts: { path: string; bytes: Buffer }[];
}

interface State {
  target: Target;
  sessionId: string;
  turns: Turn[];
  /** Those published since the last revocation. */
  liveLinks: URL[];
  revokedLinks: URL[];
  isDeleted: boolean;
  isHiddenFromSecondKey: boolean;
}

function getSessionPath({ sessionId }: State): string {
  return encodePath`/v1/sessions/${sessionId}`;
}

function hasSession({ turns, isDeleted }: State): boolean {
  return turns.length > 0 && !isDeleted;
}

async function runTurn(server: TargetClient, state: State): Promise<Exchange> {
  const sample = buildTextSample(`turn-${state.turns.length + 1}.txt`);
  const previousId = state.turns.at(-1)?.id;
  const task = requireCompletedTask(
    await server.runTask(
      { input: server.buildPrompt(buildWriteFileStep(sample)), previous_response_id: previousId },
      { requirementId: previousId ? "sessions.continue" : "tasks.create" },
    ),
  );
  const hasFiles = state.target.capabilities.has("files_output");
  const artifacts = (hasFiles ? (await collectSessionArtifacts(server, task, [sample])).artifacts : [])
    .filter(({ download }) => download.ok)
    .map((artifact) => ({ path: buildArtifactPath(artifact), bytes: artifact.download.bytes }));
  state.turns.push({ id: task.id, path: encodePath`/v1/responses/${task.id}`, isDeleted: false, artifacts });
  if (!previousId) {
    state.sessionId = task.sessionId;
    state.isHiddenFromSecondKey = await isHiddenFromSecondKey(server, getSessionPath(state));
  }
  return task.createExchange;
}

const startSession: Command<State> = {
  name: "start a session",
  startsTask: true,
  isEnabled: ({ turns }) => turns.length === 0,
  execute: runTurn,
};

const continueSession: Command<State> = {
  name: "continue the session",
  startsTask: true,
  isEnabled: hasSession,
  execute: runTurn,
};

const shareSession: Command<State> = {
  name: "share the session",
  isEnabled: (state) => hasSession(state) && state.target.capabilities.has("session_sharing"),
  async execute(server, state) {
    const { link, publishExchange } = requireOpenShare(await publishShare(server, state.sessionId));
    state.liveLinks.push(link);
    return publishExchange;
  },
};

const revokeShare: Command<State> = {
  name: "revoke the share",
  isEnabled: (state) => hasSession(state) && state.liveLinks.length > 0,
  async execute(server, state) {
    state.revokedLinks.push(...state.liveLinks.splice(0));
    return requireSuccess(await server.delete(`${getSessionPath(state)}/share`), "sessions.share-revoke");
  },
};

/** Never the latest response: the text does not say what remains of a session, or how to continue it, without that. */
function buildDeleteResponseCommand(index: number): Command<State> {
  return {
    name: `delete response ${index + 1}`,
    isEnabled: (state) => hasSession(state) && index < state.turns.length - 1 && !state.turns[index]?.isDeleted,
    async execute(server, { turns }) {
      const turn = turns[index] as Turn;
      turn.isDeleted = true;
      return requireSuccess(await server.delete(turn.path), "tasks.delete-response");
    },
  };
}

const deleteSession: Command<State> = {
  name: "delete the session",
  isEnabled: hasSession,
  async execute(server, state) {
    state.isDeleted = true;
    return requireSuccess(await server.delete(getSessionPath(state)), "sessions.delete");
  },
};

function buildLinkRead(link: URL, verify: Read["verify"]): Read {
  return { path: link, key: "none", followRedirects: true, verify };
}

function expectDeadLink(view: Exchange): void {
  expect(view).toHaveStatus(...DEAD_LINK_STATUSES);
}

function listTurnReads({ id, path, isDeleted, artifacts }: Turn): Read[] {
  // The text does not say whether the artifacts of a deleted response remain.
  if (isDeleted) return [{ path, verify: { "tasks.delete-removes": expectNotFoundStatus } }];
  return [
    { path, verify: { "tasks.get-stored": (read) => expect(read).toHaveStatus(200).toMatchFields({ id }) } },
    ...artifacts.map(
      (artifact): Read => ({
        path: artifact.path,
        followRedirects: true,
        verify: {
          "files.artifacts-live-with-session": (read) => expect(read).toHaveStatus(200).toHaveBodyBytes(artifact.bytes),
        },
      }),
    ),
  ];
}

function listLiveReads(state: State): Read[] {
  const { turns, liveLinks, revokedLinks } = state;
  const liveIds = turns.filter(({ isDeleted }) => !isDeleted).map(({ id }) => id);
  const expectTurns = (read: Exchange): void => {
    const ids = read
      .getField("turns")
      .getItems()
      .map((turn) => turn.getField("id").string ?? "");
    // A deleted response may keep its turn.
    const listedIds = read.deriveValue(
      "turns",
      ids.filter((id) => liveIds.includes(id)),
    );
    expect(read).toHaveStatus(200);
    expect(listedIds).toEqual(liveIds);
  };
  // A server may publish the same link again, with another signature in its query.
  const deadLinks = revokedLinks.filter((link) => liveLinks.every(({ pathname }) => pathname !== link.pathname));
  return [
    { path: `${getSessionPath(state)}/turns`, verify: { "sessions.turns": expectTurns } },
    ...turns.flatMap(listTurnReads),
    ...liveLinks
      .slice(-1)
      .map((link) =>
        buildLinkRead(link, { "sessions.share-link-opens": (view) => expect(view).toHaveSuccessStatus() }),
      ),
    ...deadLinks.map((link) => buildLinkRead(link, { "sessions.share-revoked-link-dead": expectDeadLink })),
    ...(state.isHiddenFromSecondKey ? [buildSecondKeyRead(getSessionPath(state), "security.scope-session")] : []),
  ];
}

function listDeletedReads(state: State): Read[] {
  const { turns, liveLinks, revokedLinks } = state;
  return [
    { path: getSessionPath(state), verify: { "sessions.delete-then-404": expectNotFoundStatus } },
    ...[...liveLinks, ...revokedLinks].map((link) =>
      buildLinkRead(link, { "sessions.share-dies-with-session": expectDeadLink }),
    ),
    ...turns
      .flatMap(({ artifacts }) => artifacts)
      .map(
        ({ path }): Read => ({
          path,
          followRedirects: true,
          verify: { "files.deleted-session-unreachable": (read) => expect(read).toHaveClientErrorStatus() },
        }),
      ),
  ];
}

export const SESSION_MODEL: Model<State> = {
  id: "X-750",
  title: "Generated sequences of turns, shares and deletes leave a session's responses, files and links consistent",
  requirementIds: [
    "sessions.turns",
    "sessions.share-link-opens",
    "sessions.share-revoked-link-dead",
    "sessions.share-dies-with-session",
    "sessions.delete-then-404",
    "tasks.get-stored",
    "tasks.delete-removes",
    "files.artifacts-live-with-session",
    "files.deleted-session-unreachable",
    "security.scope-session",
  ],
  reads: {},
  notApplicableIf: ({ class: targetClass, capabilities }) =>
    !(targetClass === "full" && capabilities.has("sessions") && capabilities.has("session_listing")) &&
    "Requires class full, sessions and session_listing, to delete the session of each attempt",
  maxTasksPerAttempt: MAX_TURN_COUNT,
  createState: async ({ target }) => ({
    target,
    sessionId: "",
    turns: [],
    liveLinks: [],
    revokedLinks: [],
    isDeleted: false,
    isHiddenFromSecondKey: false,
  }),
  commands: [[startSession, continueSession], [shareSession], [revokeShare], [0, 1].map(buildDeleteResponseCommand)],
  finalCommand: deleteSession,
  listReads: (state) => (state.isDeleted ? listDeletedReads(state) : listLiveReads(state)),
};
