/** Harness writes with boundary values. A server may reject any of them with a 4xx, but must keep what it accepts. */

import {
  BOUNDARY_BYTES,
  BOUNDARY_COUNTS,
  BOUNDARY_DEPTHS,
  BOUNDARY_FILE_NAMES,
  buildBinaryContent,
  buildBoundaryText,
  buildMultibyteText,
  buildNestedPath,
  METACHARACTER_TEXT,
  MULTIBYTE_TEXT,
} from "../support/boundary-values.ts";
import { collectLiveEntries } from "../support/contracts/live-objects.ts";
import { type ObjectView, runUpdateRoundTrip, type UpdateRoundTrip } from "../support/contracts/update.ts";
import { buildBinaryFile, buildSkill, buildSkillManifest, type Skill } from "../support/harnesses/skill-bundles.ts";
import { fetchSkillDirectories, type SkillDirectory } from "../support/harnesses/skill-probes.ts";
import {
  buildUpdateBody,
  createHarness,
  HARNESS_FIELD_NAMES,
  parseCreatedHarness,
  tryCreateHarness,
} from "../support/harnesses/test-harness.ts";
import { minimalHarnessProbe, updatedHarnessProbe } from "../support/harnesses/write-probes.ts";
import { readTestHarness, updateHarness } from "../support/harnesses/writes.ts";
import { defineProbe, type Exchange, type TargetClient } from "../support/index.ts";

type ScalarSettings = Partial<Record<keyof typeof HARNESS_FIELD_NAMES, unknown>>;

/** A server may trim a prompt or normalize its line endings, so it has neither outer whitespace nor a CR. */
function buildLongPrompt(byteCount: number): string {
  return `${METACHARACTER_TEXT}\n\n---\n\t${buildMultibyteText(byteCount)}\nEnd.`;
}

/** Changes one setting at a time, and reads the harness by its id and from the listing. */
export const singleSettingUpdatesProbe = defineProbe({
  reads: { control: updatedHarnessProbe },
  async run(server): Promise<UpdateRoundTrip[]> {
    let settings: ScalarSettings = { system_prompt: "First.", max_step: 7, timeout_seconds: 240 };
    const harness = await createHarness(server, "one", settings, "harnesses.create-field-mapping");
    const views: ObjectView[] = [
      { path: harness.path },
      {
        path: "/v1/harnesses",
        select: (list) => list.getField("harnesses").findItem("id", harness.id),
        isPartial: true,
      },
    ];
    const updates: ScalarSettings[] = [
      { max_step: 9 },
      { system_prompt: buildLongPrompt(BOUNDARY_BYTES.pastBuffer) },
      { system_prompt: buildLongPrompt(BOUNDARY_BYTES.past100Kb) },
      { system_prompt: "Last." },
    ];
    const roundTrips: UpdateRoundTrip[] = [];
    for (const update of updates) {
      const fields = { ...settings, ...update };
      const changes = Object.fromEntries(
        Object.entries(HARNESS_FIELD_NAMES).flatMap(([field, name]) =>
          field in fields ? [[name, fields[field as keyof ScalarSettings]]] : [],
        ),
      );
      const sendUpdate = (): Promise<Exchange> => server.put(harness.path, { ...harness.body, ...fields });
      const roundTrip = await runUpdateRoundTrip(server, { views, changes, send: sendUpdate });
      if (roundTrip.exchange.ok) settings = fields;
      roundTrips.push(roundTrip);
    }
    return roundTrips;
  },
});

/** A harness whose name has spaces, quotes and multi-byte characters. */
export const multibyteNameProbe = defineProbe({
  reads: { control: minimalHarnessProbe },
  async run(server) {
    const createExchange = await tryCreateHarness(server, "name", {
      name: server.createResourceName(`${MULTIBYTE_TEXT} "A" & B's`),
    });
    return {
      created: createExchange,
      read: createExchange.ok ? await readTestHarness(server, parseCreatedHarness(server, createExchange)) : undefined,
    };
  },
});

/** The harnesses use the same skill name, which exposes a store that is keyed by that name alone. */
const BOUNDARY_SKILL_NAME = "boundary";

function buildBoundarySkillLists(): Skill[][] {
  const buildNumberedFile = (_: unknown, index: number): Skill["files"][number] => ({
    path: `references/${index}.md`,
    content: `${index}\n`,
  });
  const boundaryNameFiles = [...Object.values(BOUNDARY_FILE_NAMES), "a/index.md", "b/index.md"].map((path) => ({
    path,
    content: `${path}\n`,
  }));
  const manifest = buildSkillManifest(BOUNDARY_SKILL_NAME, `${MULTIBYTE_TEXT}  \r\n\n---\n\nNo final newline`);
  return [
    [
      buildSkill(BOUNDARY_SKILL_NAME, ...Array.from({ length: BOUNDARY_COUNTS.past100 }, buildNumberedFile), {
        path: buildNestedPath("deepest.md", BOUNDARY_DEPTHS.past10),
        content: "The last and deepest file.\n",
      }),
    ],
    [{ name: BOUNDARY_SKILL_NAME, files: [...boundaryNameFiles, { path: "SKILL.md", content: manifest }] }],
    [
      buildSkill(
        BOUNDARY_SKILL_NAME,
        { path: "text.md", content: `\ufeff${buildBoundaryText(BOUNDARY_BYTES.pastLineLimit)}` },
        buildBinaryFile("data.bin", buildBinaryContent(BOUNDARY_BYTES.past100Kb)),
        // Valid UTF-8, which a server may return as `content`.
        buildBinaryFile("bom.txt", Buffer.from("\ufeffa\r\n")),
      ),
    ],
    Array.from({ length: BOUNDARY_COUNTS.past10 }, (_, index) => buildSkill(`skill${index}`)),
  ];
}

interface BoundarySkills {
  created: Exchange;
  stored?: { read: Exchange; directories: SkillDirectory[]; renamed: Exchange; directoriesAfter: SkillDirectory[] };
}

async function readAndResaveSkills(server: TargetClient, created: Exchange): Promise<BoundarySkills> {
  if (!created.ok) return { created };
  const harness = parseCreatedHarness(server, created);
  const harnessRead = await readTestHarness(server, harness);
  const fetchLastSkill = (): Promise<SkillDirectory[]> => fetchSkillDirectories(server, harness, created, -1);
  const directories = await fetchLastSkill();
  const body = { ...buildUpdateBody(harnessRead), name: server.createResourceName("tree") };
  const { exchange: renamed } = await updateHarness(server, harness, body);
  const directoriesAfter = await fetchLastSkill();
  // Every later listing of harnesses would include these files.
  await server.delete(harness.path);
  return { created, stored: { read: harnessRead, directories, renamed, directoriesAfter } };
}

/** Many and deep files, awkward file names, large files, and many skills: each on its own harness. */
export const boundarySkillsProbe = defineProbe({
  reads: { control: updatedHarnessProbe },
  async run(server) {
    const createExchanges = await Promise.all(
      buildBoundarySkillLists().map((skills) => tryCreateHarness(server, "tree", { skills })),
    );
    return Promise.all(createExchanges.map((created) => readAndResaveSkills(server, created)));
  },
});

/** Creates harnesses until the run has more than a common page size, and lists them. */
export const longHarnessListProbe = defineProbe({
  reads: { control: minimalHarnessProbe },
  // The harnesses of the other probes count, and a quota that this exhausts affects none of them.
  runLast: true,
  async run(server) {
    const collectLiveIds = (): string[] =>
      collectLiveEntries(server, "harness")
        .filter(({ ownership }) => ownership === "proven")
        .map(({ id }) => id);
    for (let count = collectLiveIds().length; count < BOUNDARY_COUNTS.past25; count++)
      if (!(await tryCreateHarness(server, "listed")).ok) break;
    const ids = collectLiveIds();
    const harnessList = await server.pollUntil(
      "/v1/harnesses",
      (read) => !read.ok || ids.every((id) => read.getField("harnesses").findItem("id", id).isPresent),
    );
    return { list: harnessList, ids: collectLiveIds().filter((id) => ids.includes(id)) };
  },
});
