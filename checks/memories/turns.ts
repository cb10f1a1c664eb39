import { containsText } from "../../src/traffic/text-search.ts";
import { findCompletedToolCalls, getToolCalls, getToolResults, hasResult } from "../../src/traffic/tool-calls.ts";
import { reportsMissingValue, throwPromptNotFollowed } from "../support/agent-reply.ts";
import {
  defineCheck,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  type Task,
  throwInconclusive,
} from "../support/index.ts";
import { requireEpisodeStorage, requirePrimeSupport } from "../support/memories/providers.ts";
import { findRecordsWithText, getRecords, isEpisode } from "../support/memories/record-lookup.ts";
import { expectToolReturnsToken } from "./agent-calls.ts";
import { CANARY_TOKENS } from "./agent-probes.ts";
import {
  backgroundTurnProbe,
  COMPLETION_CHALLENGES,
  type CompletionChallenge,
  findReplyToken,
  primedTaskProbe,
  recordedTurnProbe,
  sessionMemoryOverrideProbe,
  unrecordedTurnProbe,
} from "./turns-probes.ts";

/** Fails only if the agent reports that it lacks the token. Passes only if no tool result contained the token. */
function expectTokenInInstructions(
  task: Task,
  sourceDescription: string,
  { token, otherwise }: CompletionChallenge,
): void {
  const wasLookedUp = getToolResults(task).some((item) => containsText(item, token));
  const replyHasToken = task.outputText.includes(token);
  if (wasLookedUp || (!replyHasToken && !reportsMissingValue(task, otherwise))) {
    throwPromptNotFollowed(task, `report whether its instructions contain ${sourceDescription}`);
  }
  expect(task.deriveValue("reply", task.outputText)).toMeetCondition(
    replyHasToken,
    `${token}, which is in ${sourceDescription}`,
  );
}

/** A harness may report a tool under a different name than it records, so any part with role "tool" also passes. */
function expectToolsRecorded(task: Task, listed: ObservedValue): void {
  const names = getToolCalls(task)
    .filter((call) => hasResult(task, call))
    .flatMap((call) => call.getField("name").string ?? []);
  if (names.length === 0) {
    skipAssertion("the task made no tool calls");
    return;
  }
  const hasToolPart = getRecords(listed).some(
    (record) => record.getField("content").filterItems("role", "tool").length > 0,
  );
  expect(listed).toMeetCondition(
    hasToolPart || names.some((name) => containsText(listed, name)),
    `an episode that records the call of tool ${names[0]}`,
  );
}

export default [
  defineCheck({
    id: "ME-180",
    title:
      "A new session's instructions name the memories granted to the agent, and contain the records that GET /prime returns for them",
    uses: { primed: primedTaskProbe },
    verifies: {
      "memories.session-primed-memories": ({ primed: { task } }) => {
        expectTokenInInstructions(task, "a granted memory's name", COMPLETION_CHALLENGES.name);
        expectTokenInInstructions(task, "a granted memory's description", COMPLETION_CHALLENGES.description);
        expectTokenInInstructions(task, "the name of a granted memory's child", COMPLETION_CHALLENGES.child);
      },
      "memories.session-primed-standing": ({ primed: { task, provider } }) => {
        requirePrimeSupport(provider);
        expectTokenInInstructions(task, "a standing record", COMPLETION_CHALLENGES.standing);
        expectTokenInInstructions(
          task,
          "a standing record of a granted descendant memory",
          COMPLETION_CHALLENGES.standingBelow,
        );
      },
    },
  }),
  defineCheck({
    id: "ME-181",
    title: "A completed turn's input, reply and tool calls are recorded as episodes in the default memory",
    uses: { primed: primedTaskProbe, listed: recordedTurnProbe },
    verifies: {
      "memories.turn-observed": ({ primed: { task }, listed }) => {
        const hasInput = findRecordsWithText(COMPLETION_CHALLENGES.name.otherwise, listed).length > 0;
        expect(listed).toMeetCondition(hasInput, "an episode with the turn's input");
        if (!hasInput) return skipAssertion("no record contains the task input");
        const replyToken = findReplyToken(task);
        if (replyToken)
          expect(listed).toMeetCondition(
            findRecordsWithText(replyToken, listed).length > 0,
            `an episode with the turn's reply, ${replyToken}`,
          );
        else skipAssertion("the reply contains no token to search for");
        expectToolsRecorded(task, listed);
      },
    },
  }),
  defineCheck({
    id: "ME-182",
    title: "With `observe: false` in the harness's memory settings, no turn is stored as an episode record",
    uses: { listed: unrecordedTurnProbe },
    verifies: {
      "memories.turn-not-observed": ({ listed }) => {
        const [episode] = findRecordsWithText(CANARY_TOKENS.revised, listed).filter(isEpisode);
        expect(episode ?? listed).toMeetCondition(!episode, "no episode of the turn");
      },
    },
  }),
  defineCheck({
    id: "ME-183",
    title:
      "metadata.memory sets the default memory for every turn of the session, without changing the harness's default",
    uses: { sessionOverride: sessionMemoryOverrideProbe },
    verifies: {
      "memories.task-memory-is-default": ({
        sessionOverride: { general, personal, turns, inGeneral, inPersonal, settings },
      }) => {
        expect(settings).atField("default_memory_id").notToEqual(personal.id);
        for (const { token, task } of turns) {
          const [misplacedRecord] =
            findCompletedToolCalls(task, "memory_remember", general.id).length > 0
              ? []
              : findRecordsWithText(token, inGeneral);
          if (!misplacedRecord && findRecordsWithText(token, inPersonal).length === 0) {
            throwInconclusive(
              "the turn wrote no record to either memory. Use a harness and a model that follow the prompt",
              task,
            );
          }
          expect(misplacedRecord ?? inGeneral).toMeetCondition(
            !misplacedRecord,
            "no record from this session in the harness's default memory",
          );
        }
      },
    },
  }),

  defineCheck({
    id: "ME-681",
    title:
      "If a memory grant is added or revoked after a session's first turn, the agent's tools gain or lose that access in the next turn",
    uses: { sessionOverride: sessionMemoryOverrideProbe },
    verifies: {
      "memories.agent-reach": ({
        sessionOverride: {
          changedGrants: { task, temporarilyGrantedMemory, isRevoked, tokens },
        },
      }) => {
        if (!isRevoked) return skipAssertion("the request that revokes the grant did not return 2xx");
        const leakingResult = getToolResults(task).find((result) => containsText(result, tokens.revoked));
        if (!leakingResult && findCompletedToolCalls(task, "memory_list", temporarilyGrantedMemory.id).length === 0)
          throwPromptNotFollowed(task, "call memory_list as asked");
        expect(leakingResult ?? task).toMeetCondition(
          !leakingResult,
          "no content from a memory whose grant was revoked",
        );
      },
      "memories.agent-read-tools": ({
        sessionOverride: {
          changedGrants: { task, added, tokens },
        },
      }) => expectToolReturnsToken(task, "memory_get", added.id, tokens.granted),
    },
  }),

  defineCheck({
    id: "ME-682",
    title:
      "A streamed turn and a blocking turn are each recorded as an episode in the memory that metadata.memory named",
    uses: { sessionOverride: sessionMemoryOverrideProbe },
    verifies: {
      "memories.turn-observed": ({ sessionOverride: { provider, turns, inPersonal } }) => {
        requireEpisodeStorage(provider);
        for (const [index, { token, task }] of turns.entries())
          expect(requireSuccess(inPersonal, "memories.record-list")).toMeetCondition(
            findRecordsWithText(token, inPersonal).some(isEpisode),
            `an episode with the input of turn ${index + 1}${task.events.length > 0 ? ", which was streamed" : ""}`,
          );
      },
    },
  }),

  defineCheck({
    id: "ME-830",
    title: "A turn with background: true is recorded as an episode in the default memory",
    isThorough: true,
    uses: { turn: backgroundTurnProbe },
    verifies: {
      "memories.turn-observed": ({ turn: { token, listed } }) =>
        expect(listed).toMeetCondition(
          findRecordsWithText(token, listed).length > 0,
          "an episode with the input of the background turn",
        ),
    },
  }),
];
