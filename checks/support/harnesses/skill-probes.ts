import {
  createUnknownId,
  defineProbe,
  type Exchange,
  encodePath,
  type ObservedValue,
  type Probe,
  type TargetClient,
} from "../index.ts";
import { ALL_BYTE_VALUES, buildBinaryFile, buildSkill, buildSkillManifest, type Skill } from "./skill-bundles.ts";
import { buildUpdateBody, createHarness, type TestHarness } from "./test-harness.ts";
import { updatedHarnessProbe } from "./write-probes.ts";
import { readTestHarness, updateHarness } from "./writes.ts";

/** A skill as it was sent, and the exchange of its files endpoint. */
export interface SkillDirectory {
  sent: ObservedValue;
  exchange: Exchange;
}

interface HarnessWithSkills {
  harness: TestHarness;
  read: Exchange;
  directories: SkillDirectory[];
}

interface RenamedHarness {
  exchange: Exchange;
  directories: SkillDirectory[];
}

/** Large enough for a server to store the bundle as a separate blob. */
const LARGE_TEXT = "A line of reference material.\n".repeat(2500);

const EDGE_CASE_SKILL = buildSkill(
  "awkward",
  { path: "references/Line-Endings.md", content: "  indented\r\nWindows\r\n\ttab and spaces  \n\n" },
  { path: "references/deep/er/v1..2.md", content: "caf\u00e9 cafe\u0301 日本語 🙂 <&> \\n, no final newline" },
  { path: "scripts/SKILL.md.sh", content: "#!/bin/sh\necho ok\n" },
  { path: "scripts/__init__.py", content: "" },
  buildBinaryFile("assets/every-byte.bin", ALL_BYTE_VALUES),
);

export function fetchSkillDirectories(
  server: TargetClient,
  harness: TestHarness,
  write = harness.created,
  startIndex = 0,
): Promise<SkillDirectory[]> {
  const fetchDirectory = async (sent: ObservedValue): Promise<SkillDirectory> => ({
    sent,
    exchange: await server.get(
      encodePath`/v1/harnesses/${harness.id}/skills/${sent.getField("name").string ?? ""}/files`,
    ),
  });
  return Promise.all(write.requestJson.getField("skills").getItems().slice(startIndex).map(fetchDirectory));
}

function defineSkillsHarnessProbe(requirementId: string, ...skills: object[]): Probe<HarnessWithSkills> {
  return defineProbe({
    async run(server) {
      const harness = await createHarness(server, "skills", { skills }, requirementId);
      return {
        harness,
        read: await readTestHarness(server, harness),
        directories: await fetchSkillDirectories(server, harness),
      };
    },
  });
}

export const simpleSkillProbe = defineSkillsHarnessProbe(
  "harnesses.skill-round-trip",
  buildSkill(
    "manual",
    { path: "references/codes.md", content: "alpha\n" },
    buildBinaryFile("assets/logo.bin", [0, 1, 2, 253, 254, 255]),
  ),
);

export const edgeCaseSkillsProbe = defineSkillsHarnessProbe(
  "harnesses.skill-round-trip",
  EDGE_CASE_SKILL,
  buildSkill(
    "large",
    { path: "references/large.md", content: LARGE_TEXT },
    buildBinaryFile("logo.bin", ALL_BYTE_VALUES),
  ),
);

export const shorthandSkillProbe = defineSkillsHarnessProbe("harnesses.skill-content-shorthand", {
  name: "short",
  content: buildSkillManifest("short"),
});

/** Renames the harness, sending its skills as they were read, and fetches their files again. */
export function defineRenameProbe(withSkills: Probe<HarnessWithSkills>): Probe<RenamedHarness> {
  return defineProbe({
    reads: { control: updatedHarnessProbe },
    changes: { withSkills },
    async run(server, { withSkills: { harness, read } }) {
      const { exchange } = await updateHarness(server, harness, {
        ...buildUpdateBody(read),
        name: server.createResourceName("skills-renamed"),
      });
      return { exchange, directories: await fetchSkillDirectories(server, harness) };
    },
  });
}

/** Updates a skill with the same name, with one file changed, one added and one removed. */
export const rewrittenSkillProbe = defineProbe({
  reads: { control: updatedHarnessProbe, withSkills: simpleSkillProbe },
  async run(server) {
    const buildSkillVersion = (content: string, uniquePath: string): Skill =>
      buildSkill("edited", { path: "changed.md", content }, { path: uniquePath, content: "In one edition only.\n" });
    const skills = [buildSkillVersion("First edition.\n", "references/old.md")];
    const harness = await createHarness(server, "rewritten", { skills }, "harnesses.skill-round-trip");
    // This read populates any server-side cache.
    const directoriesBefore = await fetchSkillDirectories(server, harness);
    const updatedFields = {
      name: server.createResourceName("rewritten"),
      skills: [buildSkillVersion("Later edition.\n", "references/new.md")],
    };
    const { exchange } = await updateHarness(server, harness, { ...harness.body, ...updatedFields });
    return { before: directoriesBefore, exchange, after: await fetchSkillDirectories(server, harness, exchange) };
  },
});

export const unknownSkillsProbe = defineProbe({
  reads: { withSkills: simpleSkillProbe },
  run: async (server, { withSkills }) => ({
    unknownHarness: await server.get(encodePath`/v1/harnesses/${createUnknownId("chrn_")}/skills/manual/files`),
    unknownSkill: await server.get(encodePath`/v1/harnesses/${withSkills.harness.id}/skills/manua/files`),
  }),
});
