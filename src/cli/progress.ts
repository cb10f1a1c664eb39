import { TIMEOUTS_MS } from "../common/limits.ts";
import { buildPlanFields } from "../report/messages.ts";
import { TerminalFormatter } from "../report/terminal-formatter.ts";
import { formatCount, formatDuration } from "../report/text.ts";
import { buildCheckView } from "../report/view.ts";
import type { RunEvent } from "../runner/events.ts";
import { getTerminalOptions } from "./outputs.ts";

const SPINNER_FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const ERASE_LINE = "\r\u001b[2K";

interface Progress {
  onEvent(event: RunEvent): void;
  stop(): void;
}

function supportsLiveProgress(stream: NodeJS.WriteStream, plain = false): boolean {
  return Boolean(stream.isTTY) && !plain && process.env.TERM !== "dumb";
}

/** On a terminal, one live line with each failure above it as it is found. Otherwise the counts now and then. */
export function showProgress(
  stream: NodeJS.WriteStream,
  { plain = false, verbose = false }: { plain?: boolean; verbose?: boolean },
): Progress {
  const formatter = new TerminalFormatter(getTerminalOptions(stream, plain));
  const isLive = supportsLiveProgress(stream, plain);
  const startedAt = performance.now();
  const counters = { total: 0, done: 0, failed: 0, started: 0, running: 0, agentTasks: 0 };
  const timer = isLive
    ? setInterval(redrawStatusLine, TIMEOUTS_MS.redrawInterval).unref()
    : setInterval(() => printLine(formatCounts()), TIMEOUTS_MS.progressLineInterval).unref();

  function formatCounts(): string {
    const { total, done, failed, started, running, agentTasks } = counters;
    const countsText = `${done}/${total} checks · ${failed} failed · ${started}/${agentTasks} tasks, ${running} running`;
    return `${total > 0 ? countsText : "Connecting"} · ${formatDuration(performance.now() - startedAt)}`;
  }

  function redrawStatusLine(): void {
    const elapsedMs = performance.now() - startedAt;
    const spinnerFrame = SPINNER_FRAMES[Math.floor(elapsedMs / TIMEOUTS_MS.redrawInterval) % SPINNER_FRAMES.length];
    const line = `${spinnerFrame} ${formatCounts()}`;
    // A line that wrapped could not be erased.
    stream.write(ERASE_LINE + line.slice(0, (stream.columns || 80) - 1));
  }

  function printLine(line: string): void {
    stream.write(`${isLive ? ERASE_LINE : ""}${line}\n`);
  }

  function onEvent(event: RunEvent): void {
    switch (event.type) {
      case "planned":
        Object.assign(counters, { total: event.plan.checks.length, agentTasks: event.plan.agentTasks });
        printLine(`${formatter.formatFields(buildPlanFields(event.plan)).join("\n")}\n`);
        return;
      case "tasks":
        Object.assign(counters, { started: event.started, running: event.running });
        return;
      case "checked": {
        const check = buildCheckView(event.result, event.advisories);
        const isFailed = check.status === "fail" || check.status === "error";
        counters.done += 1;
        if (isFailed) counters.failed += 1;
        if (verbose ? check.status !== "not_applicable" : isLive && isFailed)
          printLine(formatter.formatCheckLine(check));
        return;
      }
      case "cleaning":
        if (event.objects > 0) printLine(`Removing ${formatCount(event.objects, "object")} that this run created`);
    }
  }

  function stopProgress(): void {
    clearInterval(timer);
    if (isLive) stream.write(ERASE_LINE);
  }

  return { onEvent, stop: stopProgress };
}
