import { findCallsContaining, getCallResults, hasOutputText } from "../../../src/traffic/tool-calls.ts";
import { reportsMissingValue, throwPromptNotFollowed } from "../agent-reply.ts";
import { expect, type ObservedValue, requireCompletedTask, type Task } from "../index.ts";
import { FILE_NOT_FOUND_PATTERN } from "../tool-errors.ts";
import { HARNESS_TOKENS, REFERENCE_PATH, SKILL_NAME } from "./task-probes.ts";

function getCallResult(task: Task, call: ObservedValue): ObservedValue {
  return getCallResults(task, call)[0] ?? call.getField("output");
}

/** A file of the skill `SKILL_NAME`, its content, and the token in that skill's SKILL.md. */
export interface SkillReference {
  path: string;
  token: string;
  manifestToken: string;
}

const DEFAULT_REFERENCE: SkillReference = {
  path: REFERENCE_PATH,
  token: HARNESS_TOKENS.reference,
  manifestToken: HARNESS_TOKENS.manifest,
};

/** Finds a file-not-found or base64 result for the reference file, in the directory from which the agent read SKILL.md. */
function findFailedReferenceRead(
  task: Task,
  { path, token, manifestToken }: SkillReference,
): ObservedValue | undefined {
  const manifestPaths = findCallsContaining(task, `${SKILL_NAME}/SKILL.md`)
    .filter((call) => getCallResult(task, call).getField("output").string?.includes(manifestToken))
    .flatMap((call) => (call.getField("arguments").string ?? "").split(/[\s"'\\]/))
    .filter((argument) => argument.endsWith(`${SKILL_NAME}/SKILL.md`));
  const encodedContent = Buffer.from(`${token}\n`).toString("base64");
  return manifestPaths
    .flatMap((manifestPath) => findCallsContaining(task, manifestPath.replace(/SKILL\.md$/, path)))
    .map((call) => getCallResult(task, call).getField("output"))
    .find(({ string = "" }) => FILE_NOT_FOUND_PATTERN.test(string) || string.includes(encodedContent));
}

/** Asserts that the agent read the reference file of its skill. */
export function expectReferenceRead(task: Task, reference = DEFAULT_REFERENCE): void {
  if (hasOutputText(task, reference.token)) expect(task).atField("output").toContainTextDeep(reference.token);
  else
    expect(
      findFailedReferenceRead(task, reference) ?? throwPromptNotFollowed(task, "read the files of its skill"),
    ).toContain(reference.token);
}

/** Asserts that the agent replied with `passphrase`, and not with that of an earlier system prompt or with none. */
export function expectPassphrase(task: Task, passphrase: string): void {
  const { outputText } = requireCompletedTask(task);
  const hasPassphrase = [passphrase, HARNESS_TOKENS.passphrase, HARNESS_TOKENS.stalePassphrase].some((token) =>
    outputText.includes(token),
  );
  if (!hasPassphrase && !reportsMissingValue(task, HARNESS_TOKENS.noPassphrase))
    throwPromptNotFollowed(task, "output its passphrase");
  expect(task.deriveValue("reply", outputText)).toContain(passphrase);
}
