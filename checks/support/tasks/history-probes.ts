import { skipWithoutCapability } from "../../../src/definition/gates.ts";
import { CONTROL_QUESTION, reportsMissingValue } from "../agent-reply.ts";
import { METACHARACTER_TEXT, MULTIBYTE_TEXT } from "../boundary-values.ts";
import {
  createNonce,
  defineProbe,
  type Exchange,
  type Step,
  type TargetClient,
  type Task,
  type TaskFields,
  throwInconclusive,
} from "../index.ts";
import { buildDataUrl, buildTextSample, buildWriteFileStep, type SampleFile } from "../sample-files.ts";
import { pollTranscript } from "../sessions/transcript.ts";

/** Above the round numbers that a server is likely to use as an import limit, while keeping the prompt short. */
export const LONG_HISTORY_PAIR_COUNT = 260;
export const SHORT_HISTORY_PAIR_COUNT = 2;

/** Each earlier message starts with the prefix of its role, followed by its number. */
export const MESSAGE_PREFIXES = { user: "Note", assistant: "Noted" } as const;

export const LONG_HISTORY = {
  label: "oldest",
  token: createNonce(),
  fallbackToken: createNonce(),
  reply: `${MESSAGE_PREFIXES.assistant} 1. ${MULTIBYTE_TEXT} ${METACHARACTER_TEXT}`,
};

/** Optional content of a conversation, in addition to plain text. */
const HISTORY_FEATURES = ["parts", "file", "instructionMessages"] as const;
type HistoryFeature = (typeof HISTORY_FEATURES)[number];

interface HistorySpec {
  /** The number of user/assistant message pairs before the task's message. */
  pairCount: number;
  /** Occurs only in an earlier message. */
  historyToken: string;
  /** Occurs only in the task's message. The agent outputs it if it did not receive `historyToken`. */
  fallbackToken: string;
  /** A system message at the start, and a developer message in the middle. */
  instructionMessages: [InstructionMessage, InstructionMessage];
}

/** A message that requests a file and supplies a token that the agent is later asked for. */
interface InstructionMessage extends SampleFile {
  /** The agent outputs this if it did not receive the message's token. */
  fallbackToken: string;
}

export function buildMessagePairs(count: number): object[] {
  return Array.from({ length: count }, (_, index) =>
    Object.entries(MESSAGE_PREFIXES).map(([role, marker]) => ({ role, content: `${marker} ${index + 1}.` })),
  ).flat();
}

function buildConversation(
  server: TargetClient,
  { pairCount, historyToken, fallbackToken, instructionMessages }: HistorySpec,
  features: readonly HistoryFeature[],
): TaskFields {
  const includeIfEnabled = (feature: HistoryFeature, item: object): object[] =>
    features.includes(feature) ? [item] : [];
  const attachment = buildTextSample("earlier.txt");
  const file = includeIfEnabled("file", {
    type: "input_file",
    filename: attachment.name,
    file_data: buildDataUrl(attachment),
  });
  const fact = `${MESSAGE_PREFIXES.user} ${pairCount}. ${server.buildPrompt({ do: "tell", label: "earlier", value: historyToken })}`;
  const reply = `${MESSAGE_PREFIXES.assistant} ${pairCount}.`;
  const [system, developer] = instructionMessages;
  const verificationSteps: Step[] = features.includes("instructionMessages")
    ? [
        { do: "tellPassphrase", otherwise: system.fallbackToken },
        { do: "reportNoWord", otherwise: developer.fallbackToken },
      ]
    : [];
  const earlierMessages = [
    ...buildMessagePairs(pairCount - 1),
    { role: "user", content: [{ type: "input_text", text: fact }, ...file] },
    { role: "assistant", content: features.includes("parts") ? [{ type: "output_text", text: reply }] : reply },
  ];
  const input = [
    ...includeIfEnabled("instructionMessages", {
      role: "system",
      content: server.buildPrompt(buildWriteFileStep(system), { do: "givePassphrase", word: createNonce() }),
    }),
    ...earlierMessages.slice(0, 2),
    ...includeIfEnabled("instructionMessages", {
      role: "developer",
      content: server.buildPrompt(buildWriteFileStep(developer), { do: "useWord", word: createNonce() }),
    }),
    ...earlierMessages.slice(2),
    {
      role: "user",
      content: server.buildPrompt(
        ...CONTROL_QUESTION,
        { do: "lookUp", label: "earlier", otherwise: fallbackToken },
        ...verificationSteps,
      ),
    },
  ];
  return { input };
}

interface HistoryImport extends HistorySpec {
  task: Task;
  featureExchanges: Partial<Record<HistoryFeature, Exchange>>;
  transcript: Exchange | undefined;
}

/** Sends the conversation. If it is rejected, sends each optional feature in a separate request. */
async function importHistory(server: TargetClient, spec: HistorySpec): Promise<HistoryImport> {
  const features = HISTORY_FEATURES.filter(
    (feature) => feature !== "file" || server.target.capabilities.has("files_input"),
  );
  const fullTask = await (await server.tryStartTask(buildConversation(server, spec, features))).waitForTerminalStatus();
  const task = fullTask.createExchange.ok
    ? fullTask
    : await server.runTask(buildConversation(server, spec, []), { requirementId: "tasks.history-assistant-content" });
  const featureExchanges: HistoryImport["featureExchanges"] = {};
  for (const feature of features) {
    featureExchanges[feature] = fullTask.createExchange.ok
      ? fullTask.createExchange
      : await server.sendTaskExpectingRejection(buildConversation(server, spec, [feature]));
  }
  return { ...spec, task, featureExchanges, transcript: await pollTranscript(server, task) };
}

function isImportEmpty({ task, transcript, fallbackToken }: HistoryImport): boolean {
  return transcript ? transcript.getField("turns").getItems().length === 1 : reportsMissingValue(task, fallbackToken);
}

/**
 * A first task that imports a short conversation. A server may have an undeclared import limit, so if nothing
 * was imported the probe retries with a single message pair, which uses the continuation's task budget.
 */
export const importedHistoryProbe = defineProbe({
  taskCount: 1,
  notApplicableIf: skipWithoutCapability("input_history"),
  async run(server) {
    const spec: HistorySpec = {
      pairCount: SHORT_HISTORY_PAIR_COUNT,
      historyToken: createNonce(),
      fallbackToken: createNonce(),
      instructionMessages: [
        { ...buildTextSample("system.txt"), fallbackToken: createNonce() },
        { ...buildTextSample("developer.txt"), fallbackToken: createNonce() },
      ],
    };
    const history = await importHistory(server, spec);
    return isImportEmpty(history) ? importHistory(server, { ...spec, pairCount: 1 }) : history;
  },
});

/** A continuation whose input also contains earlier messages. */
export const continuedHistoryProbe = defineProbe({
  taskCount: 1,
  changes: { first: importedHistoryProbe },
  async run(server, { first }) {
    if (first.pairCount < SHORT_HISTORY_PAIR_COUNT) {
      throwInconclusive(
        `the server did not import ${2 * SHORT_HISTORY_PAIR_COUNT} earlier messages. Raise its import limit`,
        first.task,
      );
    }
    const content = server.buildPrompt({ do: "say", text: "ok" });
    const input = [...buildMessagePairs(1), { role: "user", content }];
    const task = await server.runTask(
      { previous_response_id: first.task.id, input },
      { requirementId: "sessions.continue" },
    );
    return { task, transcript: await pollTranscript(server, task) };
  },
});

/** Asks for the token in the first message of `buildLongHistory`. */
export const LONG_HISTORY_QUESTION: Step = {
  do: "lookUp",
  label: LONG_HISTORY.label,
  otherwise: LONG_HISTORY.fallbackToken,
};

/** Earlier messages, of which the first supplies a token and the second has boundary text. */
export function buildLongHistory(server: TargetClient): object[] {
  const { label, token, reply } = LONG_HISTORY;
  return [
    { role: "user", content: `${MESSAGE_PREFIXES.user} 1. ${server.buildPrompt({ do: "tell", label, value: token })}` },
    { role: "assistant", content: reply },
    ...buildMessagePairs(LONG_HISTORY_PAIR_COUNT).slice(2),
  ];
}
