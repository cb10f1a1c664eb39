/** Reads `--config FILE` into the options of a command. */
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import type { Command, Option } from "commander";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq } from "yaml";
import { CONFORMANCE_CLASSES } from "../protocol/capabilities.ts";
import { PROTOCOL_VERSIONS } from "../protocol/versions.ts";
import { createRejectAt, parseYaml, readYamlText } from "../report/yaml.ts";
import { collectOptionValues, parseNonNegativeNumber } from "./flags.ts";

const CHOICES_BY_OPTION: Record<string, readonly string[]> = {
  class: CONFORMANCE_CLASSES,
  profile: ["all", "official"],
  protocolVersion: PROTOCOL_VERSIONS,
};

interface ConfigFile {
  path: string;
  document: Document;
  /** In JSON, only a quoted value is a string. */
  isJson: boolean;
  /** The message never quotes a value, which may be a secret. */
  rejectNode(node: unknown, cause: string): never;
}

/** Sets each option of `command` that no flag or environment variable has set. `knownOptions` are the legal keys. */
export async function applyConfigFile(command: Command, knownOptions: readonly Option[]): Promise<void> {
  const file = await readConfigFile(command.getOptionValue("config"));
  const { contents } = file.document;
  if (contents === null || (isScalar(contents) && contents.value === "")) return;
  if (!isMap(contents)) return file.rejectNode(contents, "expected a mapping of option names to values");
  const seenNames = new Set<string>();
  for (const { key, value: node } of contents.items) {
    const keyText = String(isScalar(key) ? key.value : "");
    const option = findOption(keyText, knownOptions);
    if (!option) return file.rejectNode(key, `unknown key "${keyText}". The keys are the options of \`run --help\``);
    const name = option.attributeName() === "baseUrl" ? "url" : option.attributeName();
    if (seenNames.has(name)) file.rejectNode(key, `${keyText} sets an option that an earlier key has set`);
    seenNames.add(name);
    const value = parseValue(resolveAlias(node, file) ?? key, keyText, option, file);
    if (!command.options.some((candidate) => candidate.attributeName() === name)) continue;
    // These two have other sources than their flags, which `parseConnectionFlags` ranks.
    if (name === "url" || name === "header") command.setOptionValue(`${name}FromConfig`, value);
    else if (["default", undefined].includes(command.getOptionValueSource(name)) || command.getOptionValue(name) === "")
      command.setOptionValueWithSource(name, value, "config");
  }
}

async function readConfigFile(path: string): Promise<ConfigFile> {
  const text = await readYamlText(path);
  const rejectAt = createRejectAt(text, `${path} as a config file`);
  const isJson = path.toLowerCase().endsWith(".json");
  // YAML would read such a comment as part of the next key.
  const commentOffset = text.search(/^[ \t]*\/[/*]/m);
  if (isJson && commentOffset >= 0) rejectAt(commentOffset, "JSON has no comments. Remove it, or use a YAML file");
  return {
    path,
    document: parseYaml(text, rejectAt),
    isJson,
    rejectNode: (node, cause) => rejectAt((isNode(node) && node.range?.[0]) || 0, cause),
  };
}

/** A key is a flag's name or the library's: `api-key` or `apiKey`, `no-tasks` or `tasks`, `header` or `headers`. */
function findOption(key: string, options: readonly Option[]): Option | undefined {
  const names = [normalizeKey(key).replace(/^headers$/, "header"), `no${normalizeKey(key)}`];
  return options.find((option) => option.name() !== "config" && names.includes(normalizeKey(option.name())));
}

function normalizeKey(key: string): string {
  return key.toLowerCase().replace(/[-_]/g, "");
}

function resolveAlias(node: unknown, { document }: ConfigFile): unknown {
  return isAlias(node) ? (node.resolve(document) ?? node) : node;
}

function parseValue(node: unknown, key: string, option: Option, file: ConfigFile): unknown {
  const plainText = isScalar(node) && node.type === "PLAIN" ? String(node.value) : "";
  if (!option.required) {
    if (!/^(true|false)$/i.test(plainText)) file.rejectNode(node, `${key} must be true or false`);
    return (plainText.toLowerCase() === "true") !== (option.negate && normalizeKey(key).startsWith("no"));
  }
  if (option.parseArg === parseNonNegativeNumber)
    return plainText && Number(plainText) >= 0
      ? Number(plainText)
      : file.rejectNode(node, `${key} must be a number, 0 or more, without quotes or a unit`);
  if (option.parseArg === collectOptionValues) {
    // YAML parses the unquoted item `- Name: value` as a mapping.
    return (isSeq(node) ? node.items : [node]).flatMap((item) =>
      option.name() === "header" && isMap(item)
        ? item.items.map(
            ({ key: name, value }) => `${name}: ${parseString(value ?? name, `each value of ${key}`, file)}`,
          )
        : parseString(item, isSeq(node) ? `each item of ${key}` : key, file),
    );
  }
  const text = parseString(node, key, file);
  const choices = CHOICES_BY_OPTION[option.attributeName()];
  if (choices?.includes(text.toLowerCase()) === false)
    file.rejectNode(node, `${key} must be one of ${choices.join(", ")}`);
  const isPath = /<(file|directory|report)>/.test(option.flags) && text !== "-";
  return isPath ? resolve(dirname(file.path), text.replace(/^~(?=[/\\])/, homedir)) : text;
}

function parseString(aliasOrNode: unknown, subject: string, file: ConfigFile): string {
  const node = resolveAlias(aliasOrNode, file);
  if (!isScalar(node)) return file.rejectNode(node, `${subject} must be a string`);
  const isOtherType = node.type === "PLAIN" && (file.isJson || /^(|~|null|true|false)$/.test(String(node.value)));
  if (isOtherType) return file.rejectNode(node, `${subject} must be a string`);
  if (/\$\{\w+\}|^\$[A-Z_]+$/.test(String(node.value))) {
    const remedy = "Pass the value as a flag, or in UHP_URL, UHP_API_KEY or UHP_HEADER_<NAME>";
    return file.rejectNode(node, `${subject} has a variable, which is not expanded. ${remedy}`);
  }
  return String(node.value);
}
