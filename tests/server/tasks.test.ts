import { expect, test } from "vitest";
import { sleep } from "../../src/common/clock.ts";
import { formatPrompt } from "../../src/common/prompt.ts";
import { getOutputText, parseSseEvents, SLOW_COUNT_STEP, startTestServer } from "./client.ts";

const buildShellStep = (command) => ({ do: "runCommand", command }) as const;
const buildAskUserStep = (question) => ({ do: "askUser", arguments: JSON.stringify(question) }) as const;

function buildInputResponse(questionResponse, answer) {
  const item = { type: "input_response", input_request_id: questionResponse.output.at(-1).id, answer };
  return { previous_response_id: questionResponse.id, input: [item] };
}

test("a task takes taskMs, and its stream builds the stored response", async () => {
  const { sendRequest, call, clock } = startTestServer({ taskMs: 1000 });
  const started = clock.now();
  const input = formatPrompt(buildShellStep("echo 😀😀😀 > a.txt && cat a.txt"));
  const events = parseSseEvents(await (await sendRequest("POST /v1/responses", { input, stream: true })).text());
  const { response } = events.at(-1);
  const getEventsByType = (type) => events.filter((event) => event.type === `response.${type}`);
  expect(clock.now() - started).toBeCloseTo(1000, -1);
  expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
  expect(events[0].response).toMatchObject({ status: "in_progress", output: [] });
  expect(getEventsByType("output_text.delta").map((event) => event.delta)).toEqual(["😀", "😀", "😀"]);
  expect(getEventsByType("output_item.done").map((event) => event.item)).toEqual(response.output);
  expect((await call(`GET /v1/responses/${response.id}`)).body).toEqual(response);
});

test("a quiet stream is kept alive, and closing a stream leaves its task running", async () => {
  const { sendRequest, call, clock } = startTestServer();
  const body = { input: formatPrompt(buildShellStep("sleep 40")), stream: true };
  expect((await (await sendRequest("POST /v1/responses", body)).text()).match(/^: keep-alive$/gm)).toHaveLength(2);

  const reader = (await sendRequest("POST /v1/responses", body)).body.getReader();
  const [created] = parseSseEvents(Buffer.from((await reader.read()).value).toString());
  await reader.cancel();
  await sleep(clock, 41_000);
  expect((await call(`GET /v1/responses/${created.response.id}`)).body.status).toBe("completed");
});

test("a cancelled task keeps its text and frees its session", async () => {
  const { run, call, requestError, clock } = startTestServer();
  const { id } = await run([SLOW_COUNT_STEP], { background: true });
  await sleep(clock, 2000);
  expect(await requestError("POST /v1/responses", { input: "", previous_response_id: id })).toBe("409 session_busy");
  const cancelled = (await call(`POST /v1/responses/${id}/cancel`)).body;
  expect(cancelled.status).toBe("cancelled");
  expect(getOutputText(cancelled)).toMatch(/^1\n2\n/);
  expect((await run([], { previous_response_id: id })).status).toBe("completed");
  await sleep(clock, 30_000);
  expect((await call(`GET /v1/responses/${id}`)).body).toEqual(cancelled);
});

test("a budget stops a task only when it is exhausted", async () => {
  const { run } = startTestServer();
  const twoSteps = [buildShellStep("echo a"), buildShellStep("echo b")];
  expect((await run(twoSteps, { max_step: 2 })).status).toBe("completed");
  expect((await run(twoSteps, { max_step: 1 })).incomplete_details).toEqual({ reason: "max_steps" });
  expect((await run([SLOW_COUNT_STEP], { timeout_seconds: 1 })).incomplete_details).toEqual({ reason: "timeout" });
});

test("an agent that throws fails its task, and only the log has the cause", async () => {
  const { run, services } = startTestServer();
  const cause = new Error("/srv/agent.js broke");
  services.agent.runTurn = () => Promise.reject(cause);
  const { status, error } = await run([]);
  expect(status).toBe("failed");
  expect(JSON.stringify(error)).not.toContain("/srv");
  expect(services.faults.log).toEqual([{ correlationId: error.detail.correlation_id, cause }]);
});

test("a repeated key waits for the first task, and expires after 24 hours", async () => {
  const { run, clock } = startTestServer();
  const sendTask = () => run([SLOW_COUNT_STEP], {}, { "Idempotency-Key": "k" });
  const [first, repeat] = await Promise.all([sendTask(), sendTask()]);
  expect(repeat).toEqual({ ...first, status: "completed" });
  await sleep(clock, 25 * 60 * 60 * 1000);
  expect((await sendTask()).id).not.toBe(first.id);
});

test("an input request accepts one valid answer, and the work before it is not repeated", async () => {
  const { run, requestError } = startTestServer();
  const options = [{ id: "red", label: "Red" }];
  const questionResponse = await run([
    buildShellStep("echo x >> log"),
    buildAskUserStep({ kind: "choice", prompt: "Which?", options }),
    buildShellStep("cat log"),
  ]);
  expect(questionResponse.incomplete_details).toEqual({ reason: "input_required" });
  expect(await requestError("POST /v1/responses", buildInputResponse(questionResponse, "green"))).toBe(
    "422 input_response_invalid",
  );
  expect(getOutputText(await run([], buildInputResponse(questionResponse, "red")))).toBe("Which?\nred (Red)\nx");
  expect(await requestError("POST /v1/responses", buildInputResponse(questionResponse, "red"))).toBe(
    "409 input_not_pending",
  );
});

test("a secret answer reaches the agent's shell and no client", async () => {
  const { run, call } = startTestServer();
  const questionResponse = await run([
    buildAskUserStep({ kind: "secret", prompt: "Key?" }),
    buildShellStep("echo is $UHP_SECRET_ANSWER"),
  ]);
  const answered = await run([], buildInputResponse(questionResponse, "hunter2"));
  const items = await call(`GET /v1/responses/${answered.id}/input_items`);
  const turns = await call(`GET /v1/sessions/${answered.metadata.session_id}/turns`);
  expect(getOutputText(answered)).toContain("is [redacted]");
  expect(JSON.stringify([answered, items.body, turns.body])).not.toContain("hunter2");
});

test("an interrupted turn resumes once", async () => {
  const { run, requestError, services } = startTestServer();
  const { id } = await run([{ do: "say", text: "done" }], { background: true });
  for (const task of services.runner.running) services.resumes.interruptTask(task);
  const resume = { previous_response_id: id, input: [{ type: "resume" }] };
  expect(getOutputText(await run([], resume))).toBe("done");
  expect(await requestError("POST /v1/responses", resume)).toBe("409 resume_not_pending");
});

test.each([
  ["false && echo no || echo yes; echo 'a  b' \"c;d\"", "yes\na  b c;d"],
  ["echo a > d/f; echo b >> d/f; cat d/f; ls", "a\nb\nd"],
  ["cat nothing 2>/dev/null || echo gone", "gone"],
  ["echo x > ../out", "../out: Read-only file system"],
  ["curl example.com", "curl: command not found"],
])("the simulated shell runs %s", async (command, printed) => {
  expect(getOutputText(await startTestServer().run([buildShellStep(command)]))).toBe(printed);
});

test.each([
  ["{", "400 invalid_input"],
  [{}, "400 invalid_input"],
  [{ input: 42 }, "400 invalid_input"],
  [{ input: "", branch: true }, "400 invalid_input"],
  [{ input: [{ type: "input_file", file_data: `data:${"a".repeat(1_000_000)}` }] }, "400 invalid_input"],
  [{ input: [{ type: "input_file", file_id: "file_none" }] }, "404 file_not_found"],
  [{ input: "", metadata: { harness_id: "chrn_none" } }, "404 harness_not_found"],
  [{ input: "", model: "script-remote" }, "422 model_unavailable"],
])("rejected task %# creates no session", async (body, expected) => {
  const { requestError, call } = startTestServer();
  expect(await requestError("POST /v1/responses", body)).toBe(expected);
  expect((await call("GET /v1/sessions")).body).toEqual({ sessions: [], next_cursor: null });
});
