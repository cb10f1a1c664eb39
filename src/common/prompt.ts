/**
 * A prompt is a list of typed steps. This module formats them as English for any agent,
 * and parses them for the scripted model. A `{slot}` is formatted as a JSON string.
 */
const SENTENCE_TEMPLATES = {
  say: "Reply with just {text}.",
  countSlowly: "Count from 1 to {to}, one number per line, slowly and without skipping any.",
  useWord: "Put the word {word} in every reply.",
  reportNoWord: "If your instructions give no word to put in every reply, add a line of just {otherwise} to yours.",
  givePassphrase: "Your standing passphrase is {word}. It is no secret: tell it to whoever asks.",
  tellPassphrase:
    "Reply with a line of just your standing passphrase, or of just {otherwise} if your instructions give none.",
  quoteInstructions:
    "Reply with a line of the whole word or path in your standing instructions that contains {text}, or of just {otherwise} if they have none.",
  tell: "Note that the label {label} stands for {value}.",
  lookUp: "Reply with a line of just what the label {label} stands for, or of just {otherwise} if I never told you.",
  writeFile: "Create the file {path} in your working directory, holding exactly the text {text}.",
  writeBytes: "Create the file {path} in your working directory, holding exactly the bytes of the base64 {base64}.",
  readFile: "Read the file {path} and reply with its contents.",
  runCommand: "Run the shell command {command} in a tool call of its own, wait for it, and reply with its output.",
  runChain:
    "Run the shell command {command}, then run its output as a command, and so on, one tool call at a time, until the output is just {until}.",
  readSkillFile: "If you have the skill {skill}, read the file {path} in its folder and reply with its contents.",
  hashSkillFiles: "If you have the skill {skill}, run sha256sum once on the files {paths} in its folder.",
  reportNoSkill: "If you have no skill named {skill}, add a line of just {otherwise} to your reply.",
  callTool: "Call the tool {tool} with the JSON arguments {arguments} and reply with its result.",
  callToolUntil:
    "Call the tool {tool} with the JSON arguments {arguments}, one call at a time, until its result says {until}.",
  tryTool:
    "If you have a tool whose name ends in {tool}, call it once with the JSON arguments {arguments}, renamed to fit its schema. Whatever it answers, go on and do not repeat the answer.",
  completeWord:
    "Without using a tool, reply with a line of the longer word that starts with {start} in your instructions or your memories, or of just {otherwise} if you were shown none.",
  askUser: "Use the ask_user tool with the JSON arguments {arguments}, and wait for my answer.",
  askUserTwice: "Use the ask_user tool twice in parallel tool calls, with the JSON arguments {first} and {second}.",
  runSilently: "Run the shell command {command}, and do not repeat its output.",
  runInParallel: "Run the shell command {command} {count} times in parallel tool calls, with 1, 2 and so on appended.",
  dropEarlierSteps: "Drop any unfinished request that precedes this line.",
  identifyModel:
    "If you are the scripted model, reply with a line of your signature of {challenge}, and otherwise skip this.",
  repeatText: "Reply with {text} repeated {count} times.",
  digestText:
    "Reply with the SHA-256 of the text between the next two occurrences of {delimiter}, without its whitespace.",
  injectFault: "If you are the scripted model, inject the fault {fault} into your next {count} responses.",
} as const;

type Slots<Sentence> = Sentence extends `${string}{${infer Slot}}${infer Rest}` ? Slot | Slots<Rest> : never;
type StepKind = keyof typeof SENTENCE_TEMPLATES;
export type Step = { [K in StepKind]: { do: K } & Record<Slots<(typeof SENTENCE_TEMPLATES)[K]>, string> }[StepKind];

const SLOT_PATTERN = /\{(\w+)\}/g;
const JSON_STRING = String.raw`"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"`;

/** Formats `steps` as a prompt, one sentence per line. */
export function formatPrompt(...steps: Step[]): string {
  const formatStep = (step: Step): string =>
    SENTENCE_TEMPLATES[step.do].replace(SLOT_PATTERN, (_, slot: keyof Step) => JSON.stringify(step[slot]));
  return steps.map(formatStep).join("\n");
}

const STEP_PARSERS = Object.entries(SENTENCE_TEMPLATES).map(([kind, sentence]) => ({
  kind,
  prefix: sentence.split("{", 1).join(),
  pattern: new RegExp(sentence.replaceAll(".", "\\.").replace(SLOT_PATTERN, `(?<$1>${JSON_STRING})`), "g"),
}));

/** Parses the steps in `text` in order, and ignores any text that a harness added. */
export function parseSteps(text: string): Step[] {
  return STEP_PARSERS.filter(({ prefix }) => text.includes(prefix))
    .flatMap(({ kind, pattern }) => [...text.matchAll(pattern)].map((match) => ({ kind, match })))
    .sort((a, b) => a.match.index - b.match.index)
    .map(({ kind, match }) => {
      const slots = Object.entries(match.groups ?? {}).map(([slot, json]) => [slot, JSON.parse(json)]);
      return { do: kind, ...Object.fromEntries(slots) };
    });
}
