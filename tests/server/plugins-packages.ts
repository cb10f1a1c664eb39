export const SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";

export const buildManifestFile = (fields = {}) => ({
  path: "plugin.json",
  content: JSON.stringify({ $schema: SCHEMA, name: "kit", ...fields }),
});

export const buildMcpFile = (mcpServers) => ({
  path: "mcp.json",
  content: JSON.stringify({ $schema: SCHEMA.replace("plugin.schema", "mcp.schema"), mcpServers }),
});

export const buildSkillFile = (directory, name = directory) => ({
  path: `skills/${directory}/SKILL.md`,
  content: `---\nname: ${name}\ndescription: Helps.\n---\nText`,
});

export const buildPlugin = (...files) => ({ files: [buildManifestFile(), ...files] });
