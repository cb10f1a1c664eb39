import { skipWithoutCapability } from "../../src/definition/gates.ts";
import { singleFileSessionProbe } from "../support/files/probes.ts";
import {
  createUnknownId,
  defineProbe,
  type Exchange,
  encodePath,
  markOptional,
  requireSuccess,
  type TargetClient,
} from "../support/index.ts";
import { sendConcurrently } from "../support/race.ts";
import {
  appendLinkPath,
  DEAD_LINK_STATUSES,
  getShareId,
  getShareLink,
  pollShareLink,
  pollUntilLinkDead,
  publishShare,
  requireOpenShare,
  sendShareLinkWrite,
} from "../support/sessions/share.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";

export const UPLOAD_NAME = "through-the-link.txt";

export const publishedShareProbe = defineProbe({
  changes: { session: singleFileSessionProbe },
  run: async (server, { session: { task } }) => ({ ...(await publishShare(server, task.sessionId)), task }),
});

export const shareReadProbe = defineProbe({
  reads: { share: publishedShareProbe },
  run(server, { share }) {
    requireSuccess(share.publishExchange, "sessions.share-publish");
    return server.get(share.path);
  },
});

/** A link may be re-signed on each read. Opens it if it differs from the published link only in its query string. */
export const resignedViewProbe = defineProbe({
  reads: { share: publishedShareProbe, read: shareReadProbe },
  async run(server, { share, read }) {
    const link = getShareLink(read, server.target.baseUrl);
    const isResigned = link && link.pathname === share.link?.pathname && link.search !== share.link.search;
    return isResigned ? pollShareLink(server, link, ({ ok }) => ok) : undefined;
  },
});

/** Repeats the GET requests that succeed with the run's API key, with the share id as the bearer token. */
export const shareIdAsKeyProbe = defineProbe({
  reads: { share: publishedShareProbe },
  async run(server, { share: { publishExchange, task } }) {
    const id = getShareId(requireSuccess(publishExchange, "sessions.share-publish"));
    if (!id || !/^[!-~]+$/.test(id)) return [];
    const routes = [
      "/v1/sessions",
      "/v1/responses",
      "/v1/harnesses",
      encodePath`/v1/sessions/${task.sessionId}/turns`,
      encodePath`/v1/responses/${task.id}`,
    ];
    const requestWithShareId = async (route: string): Promise<Exchange[]> =>
      (await server.get(route)).ok ? [await server.get(route, { headers: { authorization: `Bearer ${id}` } })] : [];
    return (await Promise.all(routes.map(requestWithShareId))).flat();
  },
});

/** Sends every kind of write request to the link, then reads the session's turns and files. */
export const linkWritesProbe = defineProbe({
  changes: { share: publishedShareProbe },
  async run(server, { share }) {
    const { link, view } = requireOpenShare(share);
    const session = encodePath`/v1/sessions/${share.task.sessionId}`;
    const task = { input: server.buildPrompt({ do: "say", text: "ok" }), previous_response_id: share.task.id };
    const turnsBefore = await server.get(`${session}/turns`);
    const cancelExchange = await sendShareLinkWrite(server, link, "POST", "/cancel", {});
    const uploads = [
      await sendShareLinkWrite(server, link, "POST", "/files", {}),
      await uploadViaShareLink(server, link),
    ];
    const sendTask = (method: string, subpath = ""): Promise<Exchange> =>
      server.sendWithTaskReservation(() => sendShareLinkWrite(server, link, method, subpath, task));
    const writeAttempts = [await sendTask("POST", "/responses")];
    for (const method of ["POST", "PUT", "PATCH"]) writeAttempts.push(await sendTask(method));
    const [turns, files] = [await server.get(`${session}/turns`), await server.get(`${session}/files`)];
    const deletion = await sendShareLinkWrite(server, link, "DELETE");
    const viewAfterDeletion = deletion.ok ? await pollShareLink(server, link, () => true) : undefined;
    return {
      cancel: cancelExchange,
      uploads,
      changes: writeAttempts,
      deletion,
      viewAfterDeletion,
      turnsBefore,
      turns,
      files,
      view,
      taskId: share.task.id,
    };
  },
});

async function uploadViaShareLink(server: TargetClient, link: URL): Promise<Exchange> {
  const file = new File([server.target.runTag], UPLOAD_NAME, { type: "text/plain" });
  return server.postForm(appendLinkPath(link, "/files"), { file }, { key: "none" });
}

/** `effectiveRevoke` is the DELETE or, if that failed, the POST with which the legacy share format revokes. */
async function revokeShare(
  server: TargetClient,
  path: string,
): Promise<{ revoke: Exchange; effectiveRevoke: Exchange }> {
  const revokeExchange = await server.delete(path);
  return {
    revoke: revokeExchange,
    effectiveRevoke: revokeExchange.ok ? revokeExchange : await server.post(path, { enabled: false }),
  };
}

/** Publishes a second time, revokes once, and requests both links. */
export const shareRevocationProbe = defineProbe({
  deletes: { share: publishedShareProbe },
  async run(server, { share }) {
    requireSuccess(share.publishExchange, "sessions.share-publish");
    const secondShare = await publishShare(server, share.task.sessionId);
    const { revoke, effectiveRevoke } = await revokeShare(server, share.path);
    // A link that never opened is no evidence of revocation.
    const openLinks = [secondShare, share].flatMap(({ link, view }) =>
      effectiveRevoke.ok && link && view?.ok ? [link] : [],
    );
    const [newest, older] = await Promise.all(openLinks.map((link) => pollUntilLinkDead(server, link)));
    return { revoke, newest, older, links: openLinks };
  },
});

/** A link that is active when its session is deleted. */
export const republishedShareProbe = defineProbe({
  reads: { revoked: markOptional(shareRevocationProbe) },
  changes: { session: singleFileSessionProbe },
  run: async (server, { session }) => requireOpenShare(await publishShare(server, session.task.sessionId)),
});

/** Requests the revoked links after republishing. Skips a link that the server reissued, which is allowed. */
export const linksAfterRepublishingProbe = defineProbe({
  reads: { revoked: shareRevocationProbe, share: republishedShareProbe },
  async run(server, { revoked: { links, newest, older }, share }) {
    const wereDead = [newest, older].every((view) => !view || DEAD_LINK_STATUSES.includes(view.status));
    const replacedLinks = wereDead ? links.filter((link) => link.pathname !== share.link.pathname) : [];
    return Promise.all(replacedLinks.map((link) => pollUntilLinkDead(server, link)));
  },
});

/** Requests the share endpoints of an unknown session, with the request body that the server accepted before. */
export const unknownShareProbe = defineProbe({
  reads: { share: publishedShareProbe },
  async run(server, { share }) {
    const route = encodePath`/v1/sessions/${createUnknownId("hsess")}/share`;
    const body = requireSuccess(share.publishExchange, "sessions.share-publish").request.json;
    return Promise.all([server.post(route, body), server.get(route), server.delete(route)]);
  },
});

/** GET requests without an API key to the API routes of a published session. Only its link may serve them. */
export const sharedSessionReadsProbe = defineProbe({
  notApplicableIf: (target) =>
    skipWithoutCapability("session_sharing")(target) ||
    (target.class !== "full" && "class full is required to publish a session"),
  reads: { share: publishedShareProbe },
  run(server, { share }) {
    const { link } = requireOpenShare(share);
    const session = encodePath`/v1/sessions/${share.task.sessionId}`;
    const response = encodePath`/v1/responses/${share.task.id}`;
    const paths = [session, `${session}/turns`, `${session}/files`, share.path, response, `${response}/input_items`];
    return Promise.all(
      paths.filter((path) => !link.pathname.endsWith(path)).map((path) => server.get(path, { key: "none" })),
    );
  },
});

/** Publishes with concurrent requests, revokes once, reads the share, and then requests each link. */
export const concurrentSharesProbe = defineProbe({
  reads: { control: publishedShareProbe },
  changes: { task: blockingTaskProbe },
  async run(server, { control, task }) {
    const body = requireOpenShare(control).publishExchange.request.json;
    const sharePath = encodePath`/v1/sessions/${task.sessionId}/share`;
    const publishExchanges = await sendConcurrently(server, 4, (options) => server.post(sharePath, body, options));
    const links = publishExchanges.flatMap(
      (publish) => (publish.ok && getShareLink(publish, server.target.baseUrl)) || [],
    );
    const distinctLinks = [...new Map(links.map((link) => [link.pathname, link])).values()];
    // This read populates any server-side cache.
    const views = await Promise.all(distinctLinks.map((link) => pollShareLink(server, link, ({ ok }) => ok)));
    const { revoke, effectiveRevoke } = await revokeShare(server, sharePath);
    if (!effectiveRevoke.ok) requireSuccess(revoke, "sessions.share-revoke");
    // A handler that GET has in common with POST would publish the session again.
    await server.get(sharePath);
    const openLinks = distinctLinks.filter((_, index) => views[index]?.ok);
    return { revokedViews: await Promise.all(openLinks.map((link) => pollUntilLinkDead(server, link))) };
  },
});
