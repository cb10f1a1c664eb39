// A task on a harness whose MCP servers all point to the fixture, and the requests that the fixture received.

import { addUrlTag, getUrlTag } from "../../../fixture/mcp/contract.ts";
import type { ReceivedRequest } from "../../../fixture/mcp/request-log.ts";
import { containsText } from "../../../src/traffic/text-search.ts";
import { throwPromptNotFollowed } from "../agent-reply.ts";
import {
  createNonce,
  expect,
  requireCompletedTask,
  type TargetClient,
  type Task,
  type TaskFields,
  throwInconclusive,
} from "../index.ts";
import type { McpFixture } from "./fixture-probe.ts";

export interface FixtureTraffic {
  task: Task;
  /** The expected result of the tool call in the prompt. */
  expectedResult: string;
  advice: string;
  /** Undefined if the fixture does not report requests. Includes requests that the server sent before the turn. */
  requests: (ReceivedRequest & { server: string; inTurn: boolean })[] | undefined;
}

/** Assigns each MCP server of one harness a distinct tagged URL at the fixture. */
export class FixtureUrls {
  private readonly fixture: McpFixture;
  private readonly tagPrefix = createNonce();

  constructor(fixture: McpFixture) {
    this.fixture = fixture;
  }

  buildUrl(server: string, url = this.fixture.url): string {
    return addUrlTag(url, this.tagPrefix + server);
  }

  /** Runs a task, and collects the requests to these URLs. */
  async captureTraffic(expectedResult: string, runTask: () => Promise<Task>): Promise<FixtureTraffic> {
    const requestsBefore = await this.fixture.getReceivedRequests(this.tagPrefix);
    const task = await runTask();
    const requestsAfter = requestsBefore && (await this.fixture.getReceivedRequests(this.tagPrefix));
    const requests = requestsAfter?.map((request, index) => ({
      ...request,
      server: getUrlTag(request.path).slice(this.tagPrefix.length),
      inTurn: index >= (requestsBefore?.length ?? 0),
    }));
    return { task, expectedResult, advice: this.fixture.advice, requests };
  }

  /**
   * As `captureTraffic`, for a turn that must connect to `expectedServers`. A server may time out on one connection and
   * proceed without it, so after an omission `runTask` is called again with the first task, and both turns count.
   */
  async captureConnections(
    expectedResult: string,
    expectedServers: string[],
    runTask: (firstTask?: Task) => Promise<Task>,
  ): Promise<FixtureTraffic> {
    const first = await this.captureTraffic(expectedResult, runTask);
    const { task, requests = [] } = first;
    const isOmitted = (name: string): boolean => !requests.some(({ server }) => server === name);
    // With one expected server, a timeout leaves no request at all.
    const isReachable = wasFixtureReached(first) || (expectedServers.length === 1 && first.requests);
    if (task.status !== "completed" || !isReachable || !expectedServers.some(isOmitted)) return first;
    const retry = await this.captureTraffic(expectedResult, () => runTask(task));
    return {
      ...(containsText(task.getField("output"), expectedResult) || retry.task.status !== "completed" ? first : retry),
      requests: [...requests, ...(retry.requests ?? []).slice(requests.length)],
    };
  }
}

/** Runs a task with `extras`, which should have no effect, or without them if the server rejects them. */
export async function runTaskWithExtraFields(
  server: TargetClient,
  fields: TaskFields,
  extras: TaskFields,
): Promise<Task> {
  const taskHandle = await server.tryStartTask({ ...fields, ...extras });
  return taskHandle.task.createExchange.ok ? taskHandle.waitForTerminalStatus() : server.runTask(fields);
}

export function wasFixtureReached({ requests = [] }: FixtureTraffic): boolean {
  return requests.some(({ inTurn }) => inTurn);
}

/** Keeps the requests that use a connection in this turn. A connection of an earlier turn may still ping or close. */
export function filterTurnRequests(traffic: FixtureTraffic): FixtureTraffic {
  const isUse = (method = ""): boolean => /^(initialize|server\/|tools\/)/.test(method);
  return { ...traffic, requests: traffic.requests?.filter(({ inTurn, method }) => inTurn && isUse(method)) };
}

/** Inconclusive unless some fixture URL was contacted during the task. Otherwise an empty result proves nothing. */
export function requireRequests(traffic: FixtureTraffic, server: string): ReceivedRequest[] {
  if (!traffic.requests)
    throwInconclusive(`the suite could not read the request log of the MCP fixture. ${traffic.advice}`);
  if (!wasFixtureReached(traffic))
    throwInconclusive(`the fixture received no request during the task. ${traffic.advice}`, traffic.task);
  return traffic.requests.filter((request) => request.server === server);
}

/** The MCP messages sent to `server`. Inconclusive if there are none. */
export function requireMessages(traffic: FixtureTraffic, server: string): ReceivedRequest[] {
  const messages = requireRequests(traffic, server).filter(({ method }) => method);
  if (messages.length > 0) return messages;
  return throwInconclusive(
    `the MCP server ${server} received no message. Use a base that connects to it`,
    traffic.task,
  );
}

/** Throws inconclusive, with the likely reason that no result of a fixture tool was observed. */
export function throwToolNotCalled(traffic: FixtureTraffic): never {
  if (!wasFixtureReached(traffic)) {
    const reason = `no result of a fixture tool was observed. ${traffic.advice}; and use a model that follows the prompt`;
    throwInconclusive(reason, traffic.task);
  }
  return throwPromptNotFollowed(requireCompletedTask(traffic.task), "call its tool");
}

export function expectToolCalled(traffic: FixtureTraffic): void {
  if (!containsText(traffic.task.getField("output"), traffic.expectedResult)) throwToolNotCalled(traffic);
  expect(traffic.task).atField("output").toContainTextDeep(traffic.expectedResult);
}

/** Returns whether `server` was contacted. */
export function expectServerContacted(traffic: FixtureTraffic, server: string): boolean {
  const wasContacted = requireRequests(traffic, server).length > 0;
  const actual = "none, although another MCP server at the same fixture was contacted";
  expect(requireCompletedTask(traffic.task)).toMeetCondition(
    wasContacted,
    `a connection to the MCP server ${server}`,
    actual,
  );
  return wasContacted;
}

export function expectServerNotContacted(traffic: FixtureTraffic, server: string): void {
  const { length } = requireRequests(traffic, server);
  expect(traffic.task).toMeetCondition(length === 0, `no request to the MCP server ${server}`, `${length} request(s)`);
}

/** The legacy SSE transport starts with a request that carries no message. */
export function expectStreamOpened(traffic: FixtureTraffic, server: string): void {
  const requests = requireRequests(traffic, server);
  const wasOpened = requests.some(({ method }) => !method);
  const expected = `the event stream of the accepted sse server ${server} to be opened`;
  expect(requireCompletedTask(traffic.task)).toMeetCondition(
    wasOpened,
    expected,
    requests.length > 0 ? "only a POST, as for streamable HTTP" : "no request",
  );
}

/** Returns `server`, plus the sse server "events" if it received a message. */
export function listServersIncludingSse({ requests = [] }: FixtureTraffic, server: string): string[] {
  return requests.some((request) => request.server === "events" && request.method) ? [server, "events"] : [server];
}

export function expectHeader(traffic: FixtureTraffic, server: string, name: string, value: string): void {
  const headerValues = new Set(requireMessages(traffic, server).map(({ headers }) => headers[name.toLowerCase()]));
  for (const headerValue of headerValues)
    expect(traffic.task.deriveValue(`header ${name} at the MCP server ${server}`, headerValue)).toEqual(value);
}
