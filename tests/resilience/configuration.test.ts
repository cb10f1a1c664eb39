import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { connect } from "node:net";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer as createTlsServer, rootCertificates } from "node:tls";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { startFixture } from "../../fixture/mcp/http.ts";
import { fetchReceivedRequests, identifyFixture } from "../../fixture/mcp/identify.ts";
import { createNetworkTransport } from "../../src/http/network.ts";
import { runSuite, UserError } from "../../src/index.ts";
import { createCertificate } from "../certificates.ts";
import { formatSseFrame } from "./fault-injection.ts";
import { createStaticHandler, findFreePort, KEY, runCli, runSuiteAgainst, withServer } from "./helpers.ts";

const hasIpv6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === "::1");
/** 127.0.0.1 in a spelling that the client does not take for loopback, and so sends through a proxy. */
const MAPPED = "[::ffff:7f00:1]";

const isRunPassing = async (options) => (await runSuite({ apiKey: KEY, only: "H-01", ...options })).summary.pass === 1;

async function getRejectionMessage(run) {
  const error = await run.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(UserError);
  return error.message;
}

describe("URL and API key normalization", () => {
  test.each([
    "URL/",
    "URL/v1",
    "URL/v1/",
    "URL/v1/uhp",
    " URL?a=1#b\n",
    "localhost:PORT",
    "127.0.0.1:PORT",
    "u:p@localhost:PORT",
  ])("%j", (typed) =>
    withServer({}, async ({ url, port }) =>
      expect(await isRunPassing({ url: typed.replace("URL", url).replace("PORT", port) })).toBe(true),
    ),
  );

  test("a path prefix", () => {
    const proxyHandler = ({ request, forward }) => {
      request.url = request.url.startsWith("/api/h/") ? request.url.slice("/api/h".length) : "/elsewhere";
      return forward();
    };
    return withServer({ proxyHandler }, async ({ url }) =>
      expect(await isRunPassing({ url: `${url}/api/h/v1/` })).toBe(true),
    );
  });

  test.runIf(hasIpv6).each(["[::1]", "http://[::1]", "localhost"])("%s finds a server on IPv6", (host) =>
    withServer({ host: "::1" }, async ({ port }) => expect(await isRunPassing({ url: `${host}:${port}` })).toBe(true)),
  );

  test.each([`Bearer ${KEY}`, `  ${KEY} `, `${KEY}\r\n`])("the key %j", (apiKey) =>
    withServer({}, async ({ url }) => expect(await isRunPassing({ url, apiKey })).toBe(true)),
  );
});

describe("bad input names its cause and the next step", () => {
  const createJsonHandler = (status, body) => createStaticHandler(status, "application/json", JSON.stringify(body));
  const notFound = createJsonHandler(404, { detail: "Not Found" });
  const serveOnlyRoute = (pattern, handler) => (proxyContext) =>
    (pattern.test(proxyContext.route) ? handler : notFound)(proxyContext);

  test.each([
    ["a web site", createStaticHandler(200, "text/html", "<h1>Hello</h1>"), /not a UHP server.*path prefix/],
    ["a login page", createStaticHandler(200, "text/html", "<title>Sign in</title>"), /login page.*--header/],
    ["a redirect to a login", createStaticHandler(302, "text/html", "", { location: "/oauth2/start" }), /login page/],
    ["another redirect", createStaticHandler(308, "text/html", "", { location: "/new/v1/uhp" }), /redirects to \/new/],
    ["Basic authentication", createStaticHandler(401, "text/html", "", { "www-authenticate": "Basic" }), /HTTP Basic/],
    ["a proxy's error page", createStaticHandler(502, "text/html", "<h1>Bad Gateway</h1>"), /a proxy responded.*is up/],
    [
      "an OpenAI-style API",
      serveOnlyRoute(/models$/, createJsonHandler(200, { object: "list", data: [] })),
      /OpenAI-style/,
    ],
    [
      "an AG-UI endpoint that validates",
      serveOnlyRoute(/^POST \/$/, createJsonHandler(422, { detail: [{ loc: ["body", "threadId"] }] })),
      /AG-UI/,
    ],
    [
      "an AG-UI endpoint that streams",
      serveOnlyRoute(
        /^POST \/$/,
        createStaticHandler(200, "text/event-stream", formatSseFrame({ type: "RUN_STARTED" })),
      ),
      /AG-UI/,
    ],
  ])("%s", async (_, proxyHandler, expectedMessage) =>
    expect(await getRejectionMessage(runSuiteAgainst({ proxyHandler }))).toMatch(expectedMessage),
  );

  test.each([
    [{ apiKey: "wrong-key-123" }, /rejected --api-key.*UHP_API_KEY/],
    [{ apiKey: undefined }, /requires an API key/],
    [{ secondApiKey: "wrong-key-123" }, /rejected --second-api-key/],
    [{ apiKey: "two words" }, /--api-key contains a space/],
    [{ harnessId: "chrn_none" }, /--harness-id.*Listed harnesses: chrn_/],
    [{ url: "ftp://localhost" }, /--url is not an HTTP\(S\) URL/],
    [{ taskTimeout: 0 }, /--task-timeout must be/],
    [{ only: "Z-99" }, /matches no check/],
    [{ ca: "no-such.pem" }, /--ca: Cannot read/],
  ])("%j", async (options, expectedMessage) =>
    expect(await getRejectionMessage(runSuiteAgainst({}, options))).toMatch(expectedMessage),
  );

  test("a port where nothing listens", async () => {
    expect(await getRejectionMessage(isRunPassing({ url: `localhost:${await findFreePort()}` }))).toMatch(
      /No process is listening.*--wait/,
    );
  });

  test("https on a plain port", () =>
    withServer({}, async ({ port }) =>
      expect(await getRejectionMessage(isRunPassing({ url: `https://127.0.0.1:${port}` }))).toMatch(
        /start --url with http:/,
      ),
    ));
});

test("--wait retries until a starting server is ready", async () => {
  const starting = [
    ({ request }) => request.socket.destroy(),
    createStaticHandler(502, "text/html", ""),
    createStaticHandler(404, "text/html", ""),
  ];
  const proxyHandler = (proxyContext) =>
    (starting[Math.floor((proxyContext.requests.length - 1) / 2)] ?? proxyContext.forward)(proxyContext);
  expect((await runSuiteAgainst({ proxyHandler }, { only: "H-01", wait: 30 })).summary.pass).toBe(1);
});

test("--header values are sent to a gateway", async () => {
  const proxyHandler = ({ request, response, forward }) =>
    request.headers["x-team"] === "blue" ? forward() : response.writeHead(403).end();
  expect(
    (await runSuiteAgainst({ proxyHandler }, { only: "H-01,A-01", headers: { "X-Team": " blue" } })).summary.pass,
  ).toBe(2);
});

const tempDirectory = mkdtempSync(join(tmpdir(), "uhp-tls-"));
afterAll(() => rmSync(tempDirectory, { recursive: true }));
const { certPath: ca, tls } = createCertificate(tempDirectory);

describe("TLS and proxies", () => {
  const withTlsServer = (use) => withServer({ tls }, use);
  afterEach(() => vi.unstubAllEnvs());

  /** Sets HTTPS_PROXY to a proxy that tunnels to `port`, or returns 403 without one. Returns the CONNECT targets. */
  async function useProxy(port, noProxy, onTestFinished) {
    const tunnelTargets = [];
    const proxy = createServer().on("connect", ({ url }, socket) => {
      tunnelTargets.push(url);
      if (!port) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      const upstreamSocket = connect(port, "127.0.0.1").on("error", () => socket.destroy());
      socket
        .on("error", () => upstreamSocket.destroy())
        .pipe(upstreamSocket)
        .pipe(socket);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    for (const name of ["https_proxy", "no_proxy"]) vi.stubEnv(name, undefined);
    vi.stubEnv("HTTPS_PROXY", `http://127.0.0.1:${proxy.address().port}`);
    vi.stubEnv("NO_PROXY", noProxy);
    return tunnelTargets;
  }

  test("a private CA is trusted with --ca, and the error without it says so", () =>
    withTlsServer(async ({ url, port }) => {
      expect(await isRunPassing({ url, ca })).toBe(true);
      expect(await getRejectionMessage(isRunPassing({ url }))).toMatch(/--ca FILE/);
      expect(await getRejectionMessage(isRunPassing({ url: `https://localhost:${port}`, ca }))).toMatch(
        /that the certificate names/,
      );
    }));

  test.runIf(hasIpv6)("a fixture is reached with --ca, through the proxy", async ({ onTestFinished }) => {
    const fixture = await startFixture();
    const tlsTerminator = createTlsServer(tls, (socket) => {
      const upstreamSocket = connect(Number(new URL(fixture.url).port), "127.0.0.1");
      pipeline(socket, upstreamSocket, socket, () => {});
    });
    await once(tlsTerminator.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void tlsTerminator.close(() => fixture.close()));
    const { port } = tlsTerminator.address();
    const tunnelTargets = await useProxy(port, "", onTestFinished);
    const [url, pem] = [`https://${MAPPED}:${port}/mcp`, readFileSync(ca, "utf8")];
    expect(await identifyFixture(url)).toMatchObject({ cause: expect.stringContaining("certificate") });
    expect(await identifyFixture(url, pem)).toEqual({ kind: "ours" });
    expect(await fetchReceivedRequests(url, "a-tag-that-none-has", pem)).toEqual([]);
    expect(tunnelTargets).not.toEqual([]);
  });

  test.for(["127.0.0.1", ...(hasIpv6 ? [MAPPED] : [])])(
    "a TLS server at %s that prefers HTTP/2 is sent HTTP/1.1, so a cut stream is an error",
    async (host, { onTestFinished }) => {
      const httpVersions = [];
      const server = createSecureServer({ ...tls, allowHTTP1: true }, (request, response) => {
        httpVersions.push(request.httpVersion);
        response.write("data: {}\n\n", () => request.socket.destroy());
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      const { port } = server.address();
      await useProxy(port, "", onTestFinished);
      const transport = createNetworkTransport(readFileSync(ca, "utf8"));
      onTestFinished(() => void server.close() || transport.close());
      const { signal } = new AbortController();
      const request = { method: "GET", origin: `https://${host}:${port}`, path: "/", headers: {}, signal };
      await expect(transport.send(request).then(({ body }) => Array.fromAsync(body))).rejects.toThrow();
      expect(httpVersions).toEqual(["1.1"]);
    },
  );

  test("--ca adds to NODE_EXTRA_CA_CERTS", () =>
    withTlsServer(async ({ url }) => {
      const otherCa = join(tempDirectory, "other.pem");
      writeFileSync(otherCa, rootCertificates[0]);
      const args = ["--url", url, "--api-key", KEY, "--only", "D-01", "--no-report", "--ca", otherCa];
      expect((await runCli(args, { env: { NODE_EXTRA_CA_CERTS: ca } })).status).toBe(0);
    }));

  test.runIf(hasIpv6)("a proxy adds no header to the recorded request", ({ onTestFinished }) =>
    withTlsServer(async ({ port }) => {
      await useProxy(port, "", onTestFinished);
      const transport = createNetworkTransport(readFileSync(ca, "utf8"));
      const [headers, { signal }] = [{}, new AbortController()];
      await transport.send({ method: "GET", origin: `https://${MAPPED}:${port}`, path: "/v1/uhp", headers, signal });
      await transport.close();
      expect(headers).toEqual({});
    }),
  );

  test.runIf(hasIpv6).for([
    ["", true],
    [MAPPED, false],
  ])("with NO_PROXY=%s, HTTPS_PROXY is used: %s", ([noProxy, used], { onTestFinished }) =>
    withTlsServer(async ({ port }) => {
      const tunnelTargets = await useProxy(port, noProxy, onTestFinished);
      expect(await isRunPassing({ url: `https://${MAPPED}:${port}`, ca })).toBe(true);
      expect(tunnelTargets.length > 0).toBe(used);
    }),
  );

  test("a rejecting proxy or an invalid proxy URL is reported; loopback bypasses the proxy", ({ onTestFinished }) =>
    withTlsServer(async ({ url, port }) => {
      await useProxy(undefined, "", onTestFinished);
      expect(await getRejectionMessage(isRunPassing({ url: `https://${MAPPED}:${port}` }))).toMatch(/403.*NO_PROXY/);
      vi.stubEnv("HTTPS_PROXY", "not a URL");
      expect(await getRejectionMessage(isRunPassing({ url: `https://${MAPPED}:${port}` }))).toMatch(
        /HTTPS_PROXY .*is not a URL/,
      );
      expect(await isRunPassing({ url, ca })).toBe(true);
    }));
});
