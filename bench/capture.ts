/** `node bench/capture.ts har COUNT` prints a HAR. `proxy COUNT` sends requests through the proxy, and prints figures. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, request as httpRequest, type IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { startHttpServer } from "../fixture/listen.ts";
import { getPackageFilePath } from "../src/protocol/package.ts";
import { NEWEST_VERSION } from "../src/protocol/versions.ts";

const DELTA_COUNT = 10;
const DIRECT_REQUEST_COUNT = 3_000;

interface Sample {
  method: string;
  path: string;
  requestBody: string;
  headers: Record<string, string>;
  body: string;
}

/** In turn a streamed task, a read of its response, and a blocking continuation. */
function buildSample(index: number): Sample {
  const [step, firstId] = [index % 3, `resp_${index - (index % 3)}`];
  const content = [{ type: "output_text", text: "word ".repeat(DELTA_COUNT), annotations: [] }];
  const item = { id: "msg_1", type: "message", role: "assistant", status: "completed", content };
  const previousId = step === 2 ? firstId : null;
  const response = {
    ...{
      id: step === 2 ? `resp_${index}` : firstId,
      object: "response",
      created_at: 1_790_000_000,
      status: "completed",
    },
    ...{ error: null, incomplete_details: null, previous_response_id: previousId, model: "model", output: [item] },
    ...{ store: true, usage: null, metadata: { session_id: `hsess${firstId}` } },
  };
  const headers = { "uhp-version": NEWEST_VERSION, "cache-control": "no-cache", "content-type": "application/json" };
  const requestBody = JSON.stringify({ input: "Hello", stream: step === 0, previous_response_id: previousId });
  const task = { method: "POST", path: "/v1/responses", requestBody, headers, body: JSON.stringify(response) };
  if (step > 0)
    return step === 2 ? task : { ...task, method: "GET", path: `/v1/responses/${firstId}`, requestBody: "" };
  const delta = {
    type: "response.output_text.delta",
    item_id: item.id,
    output_index: 0,
    content_index: 0,
    delta: "word ",
  };
  const events = [
    { type: "response.created", response: { ...response, status: "in_progress", output: [] } },
    { type: "response.output_item.added", output_index: 0, item: { ...item, status: "in_progress", content: [] } },
    ...Array.from({ length: DELTA_COUNT }, () => delta),
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response },
  ];
  const frames = events.map(
    (event, position) => `data: ${JSON.stringify({ ...event, sequence_number: position })}\n\n`,
  );
  return { ...task, headers: { ...headers, "content-type": "text/event-stream" }, body: frames.join("") };
}

function buildHarText(entryCount: number): string {
  const entries = Array.from({ length: entryCount }, (_, index) => {
    const { method, path, requestBody, headers, body } = buildSample(index);
    const requestHeaders = [{ name: "authorization", value: "Bearer benchmark-key" }];
    return {
      startedDateTime: new Date(1_790_000_000_000 + index * 20).toISOString(),
      time: 10,
      request: { method, url: `https://uhp.example${path}`, headers: requestHeaders, postData: { text: requestBody } },
      response: {
        status: 200,
        headers: Object.entries(headers).map(([name, value]) => ({ name, value })),
        content: { size: body.length, text: body },
      },
    };
  });
  return JSON.stringify({ log: { entries } });
}

/** The median time of `requestCount` sequential requests, each to the end of its last event. */
async function measureMedianMs(url: string, requestCount: number): Promise<number> {
  const agent = new Agent({ keepAlive: true });
  const durations: number[] = [];
  for (let index = 0; index < requestCount; index++) {
    const { method, path, requestBody } = buildSample(index);
    const startedAt = performance.now();
    const request = httpRequest(url + path, { method, agent, headers: { "x-index": index } }).end(requestBody);
    await text((await once(request, "response"))[0] as IncomingMessage);
    durations.push(performance.now() - startedAt);
  }
  agent.destroy();
  return durations.sort((a, b) => a - b)[requestCount >> 1] ?? Number.NaN;
}

async function measureProxy(requestCount: number): Promise<{ addedMs: number; proxyMegabytes: number }> {
  const server = await startHttpServer(async (request, response) => {
    await text(request);
    const { headers, body } = buildSample(Number(request.headers["x-index"]));
    response.writeHead(200, headers).end(body);
  });
  const command = [getPackageFilePath("bin", "uhp-conformance.js"), "proxy", "--url", server.url, "--no-report"];
  const child = spawn(process.execPath, command, { stdio: ["ignore", "pipe", "inherit"] });
  const [proxyUrl] = await once(createInterface(child.stdout), "line");
  const directMs = await measureMedianMs(server.url, DIRECT_REQUEST_COUNT);
  const addedMs = (await measureMedianMs(proxyUrl, requestCount)) - directMs;
  const peakKibibytes = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]);
  child.kill("SIGTERM");
  const [status] = await once(child, "exit");
  await server.close();
  if (status !== 0) throw new Error(`the proxy exited with status ${status}`);
  return { addedMs, proxyMegabytes: (peakKibibytes * 1024) / 1e6 };
}

const [mode, count] = [process.argv[2], Number(process.argv[3])];
console.log(mode === "har" ? buildHarText(count) : JSON.stringify(await measureProxy(count)));
