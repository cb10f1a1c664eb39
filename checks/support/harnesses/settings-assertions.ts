/** Assertions on a harness's stored settings. */

import { expectUnchanged } from "../contracts/unchanged.ts";
import { type Exchange, expect, type ObservedValue, requireSuccess, skipAssertion } from "../index.ts";
import { HARNESS_FIELD_NAMES } from "./test-harness.ts";
import { getWrittenName, type HarnessUpdate, isNameTruncated } from "./writes.ts";

const SCALAR_SETTINGS = ["name", "base", "default_model", "system_prompt", "max_step", "timeout_seconds"] as const;

/** Asserts that `harness` has each scalar setting that `write` sent. */
export function expectSettingsMatch(write: Exchange, harness: ObservedValue): void {
  for (const field of SCALAR_SETTINGS) {
    const sentValue = field === "name" ? getWrittenName(write) : write.requestJson.getField(field);
    if (sentValue.value) expect(harness).atField(HARNESS_FIELD_NAMES[field]).toEqual(sentValue);
  }
}

export function expectNameNotTruncated(write: Exchange): void {
  expect(write).atField("name").toMeetCondition(!isNameTruncated(write), "the whole name that was sent");
}

/** Asserts that the configuration is unchanged, except for a skill's `blob` handle and vendor fields of an entry. */
export function expectHarnessUnchanged({ before, read }: HarnessUpdate, ...excludedFields: string[]): void {
  expect(read).toHaveSuccessStatus();
  const skippedFields = ["skills", "mcpServers", ...excludedFields];
  const fields = Object.values(HARNESS_FIELD_NAMES).filter((field) => !skippedFields.includes(field));
  expectUnchanged(before, read, fields);
  if (before.getField("mcpServers").isPresent) expect(getMcpSettings(read)).toHaveSameMembers(getMcpSettings(before));
  else skipAssertion("mcpServers was absent before the request");
  expectSkillsMatch(before, read);
}

const MCP_ENTRY_FIELDS = ["name", "url", "transport", "enabled", "headers", "auth"];

function getMcpSettings(harness: ObservedValue): ObservedValue {
  const entries = harness.getField("mcpServers");
  const pickSettings = (entry: ObservedValue): object =>
    Object.fromEntries(MCP_ENTRY_FIELDS.map((key) => [key, entry.getField(key).value]));
  return entries.deriveValue("settings", entries.getItems().map(pickSettings));
}

/** Asserts that `harness` has each skill of `source` (a request body or a harness) with the same enabled state. */
export function expectSkillsMatch(source: ObservedValue, harness: ObservedValue): void {
  const skills = harness.getField("skills");
  for (const skill of source.getField("skills").getItems()) {
    const storedSkill = skills.findItem("name", skill.getField("name").value);
    expect(skills.pluckField("name")).toContain(skill.getField("name"));
    if (storedSkill.isPresent) expect(getEnabledState(storedSkill)).toEqual(getEnabledState(skill));
    else skipAssertion("the entry is absent from the stored harness");
  }
}

/** `enabled` defaults to true for an MCP server or a skill. */
export function getEnabledState(entry: ObservedValue): ObservedValue {
  return entry.deriveValue("enabled", entry.getField("enabled").value ?? true);
}

/** Asserts on a count, so that the failure message does not expose other users' harnesses. */
export function expectListedCount(list: Exchange, field: "id" | "name", value: unknown, expectedCount: number): void {
  const harnesses = requireSuccess(list, "harnesses.list").getField("harnesses");
  expect(harnesses.deriveValue(`entries with that ${field}`, harnesses.filterItems(field, value).length)).toEqual(
    expectedCount,
  );
}
