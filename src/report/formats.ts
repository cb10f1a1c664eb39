import type { Report } from "./model.ts";

/** Each renderer is loaded when it is first used. */
export const RENDERERS = {
  json: async (report) => `${JSON.stringify(report, null, 2)}\n`,
  html: async (report) => (await import("./html/page.ts")).renderHtml(report),
  junit: async (report) => (await import("./junit.ts")).renderJunit(report),
  markdown: async (report) => (await import("./markdown.ts")).renderMarkdown(report),
  badge: async (report) => (await import("./badge.ts")).renderBadge(report),
  "badge-endpoint": async (report) => (await import("./badge.ts")).renderBadgeEndpoint(report),
  text: async (report) => (await import("./terminal.ts")).renderTerminal(report, { color: false }),
  "verbose-text": async (report) =>
    (await import("./terminal.ts")).renderTerminal(report, { color: false, verbose: true }),
} satisfies Record<string, (report: Report) => Promise<string>>;

export type ReportFormat = keyof typeof RENDERERS;
