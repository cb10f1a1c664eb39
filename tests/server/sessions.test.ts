import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { formatPrompt } from "../../src/common/prompt.ts";
import { getOutputText, SECOND_KEY_HEADERS, SLOW_COUNT_STEP, startTestServer } from "./client.ts";

const buildWriteStep = (path, text) => ({ do: "writeFile", path, text }) as const;
const buildRememberStep = (word) => ({ do: "tell", label: "word", value: word }) as const;
const recall = { do: "lookUp", label: "word", otherwise: "none" } as const;
const getCitation = (response) => response.output.at(-1).content[0].annotations[0];

function buildUploadForm(name, content) {
  const body = new FormData();
  body.set("file", new File([content], name));
  return body;
}

test("a branch starts from its point, and a continuation from the end", async () => {
  const { run } = startTestServer();
  const first = await run([buildWriteStep("a.txt", "old"), buildRememberStep("one")]);
  const second = await run([buildWriteStep("a.txt", "new"), buildRememberStep("two")], {
    previous_response_id: first.id,
  });
  const report = [{ do: "readFile", path: "a.txt" }, recall] as const;
  expect(getOutputText(await run([...report], { previous_response_id: first.id, branch: true }))).toBe("old\none");
  expect(getOutputText(await run([...report], { previous_response_id: second.id }))).toBe("new\ntwo");
});

test("earlier messages become imported turns, which cannot be branched from", async () => {
  const { run, call, requestError } = startTestServer();
  const input = [
    { role: "user", content: formatPrompt(buildRememberStep("plum")) },
    { role: "assistant", content: "Noted." },
    { role: "user", content: formatPrompt(recall) },
  ];
  const { turns } = (await call(`GET /v1/sessions/${(await run([], { input })).metadata.session_id}/turns`)).body;
  expect(turns).toMatchObject([
    { imported: true, assistant: "Noted." },
    { imported: false, assistant: "plum" },
  ]);
  const branch = { input: "", previous_response_id: turns[0].id, branch: true };
  expect(await requestError("POST /v1/responses", branch)).toBe("409 branch_unavailable");
});

test("a cursor outlives its session, and a full last page ends the listing", async () => {
  const { run, call } = startTestServer();
  const ids = [];
  for (let count = 0; count < 4; count++) {
    ids.unshift((await run([])).metadata.session_id);
    await run([], {}, SECOND_KEY_HEADERS);
  }
  const first = (await call("GET /v1/sessions?limit=2&cursor=")).body;
  await call(`DELETE /v1/sessions/${ids[1]}`);
  const last = (await call(`GET /v1/sessions?limit=2&cursor=${first.next_cursor}`)).body;
  expect([...first.sessions, ...last.sessions].map(({ id }) => id)).toEqual(ids);
  expect(last.next_cursor).toBeNull();
});

test("another principal finds nothing, and after a delete neither does the owner", async () => {
  const { run, call, sendRequest } = startTestServer();
  const response = await run([buildWriteStep("a.txt", "a")]);
  const session = `/v1/sessions/${response.metadata.session_id}`;
  const routes = [
    `GET ${getCitation(response).download_url}`,
    `GET /v1/responses/${response.id}`,
    `POST /v1/responses/${response.id}/cancel`,
    ...["", "/turns", "/files", "/files/archive", "/share"].map((path) => `GET ${session}${path}`),
  ];
  const getStatuses = async (headers?) =>
    new Set(await Promise.all(routes.map(async (route) => (await sendRequest(route, undefined, headers)).status)));
  const { url } = (await call(`POST ${session}/share`)).body;
  const running = await run([SLOW_COUNT_STEP], { previous_response_id: response.id, background: true });
  expect(await getStatuses()).toEqual(new Set([200]));
  expect(await getStatuses(SECOND_KEY_HEADERS)).toEqual(new Set([404]));
  expect((await sendRequest(`GET ${url}`, undefined, { Authorization: "" })).status).toBe(200);

  await call(`DELETE ${session}`);
  routes.push(`GET ${url}`, `GET /v1/responses/${running.id}`);
  expect(await getStatuses()).toEqual(new Set([404]));
});

test("an artifact downloads under a safe name, alone and in the archive", async () => {
  const { run, sendRequest } = startTestServer();
  const path = 'é"\n.html';
  const response = await run([buildWriteStep(path, "<p>")]);
  const download = await sendRequest(`GET ${getCitation(response).download_url}`);
  expect(await download.text()).toBe("<p>");
  expect(download.headers.get("Content-Disposition")).toBe(
    `attachment; filename="___.html"; filename*=UTF-8''%C3%A9%22%0A.html`,
  );
  const archive = await sendRequest(`GET /v1/sessions/${response.metadata.session_id}/files/archive`);
  expect(Object.keys(unzipSync(new Uint8Array(await archive.arrayBuffer())))).toEqual([path]);
});

test("an upload reaches the agent intact, or is rejected with max_bytes", async () => {
  const { run, call } = startTestServer({ maxFileBytes: 5, maxBodyBytes: 1000 });
  const { id } = (await call("POST /v1/files", buildUploadForm("in.txt", "12345"))).body;
  const content = [
    { type: "input_text", text: formatPrompt({ do: "readFile", path: "in.txt" }) },
    { type: "input_file", file_id: id },
  ];
  expect(getOutputText(await run([], { input: [{ role: "user", content }] }))).toBe("12345");
  for (const size of [6, 2000]) {
    expect(await call("POST /v1/files", buildUploadForm("in.txt", "x".repeat(size)))).toMatchObject({
      status: 413,
      body: { error: { code: "file_too_large", detail: { max_bytes: 5 } } },
    });
  }
});
