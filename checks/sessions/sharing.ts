import { isDeepStrictEqual } from "node:util";
import { isDistinctiveKey } from "../support/credentials.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  markOptional,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  throwBlocked,
  throwNotApplicable,
} from "../support/index.ts";
import { DEAD_LINK_STATUSES, getShareId, getShareLink, requireOpenShare } from "../support/sessions/share.ts";
import { getTurns } from "../support/sessions/transcript.ts";
import { busySessionProbe, linkAfterDeletionProbe } from "./deletion-probes.ts";
import { busySessionLinkProbe } from "./post-deletion-probes.ts";
import {
  concurrentSharesProbe,
  linksAfterRepublishingProbe,
  linkWritesProbe,
  publishedShareProbe,
  resignedViewProbe,
  sharedSessionReadsProbe,
  shareIdAsKeyProbe,
  shareReadProbe,
  shareRevocationProbe,
  UPLOAD_NAME,
  unknownShareProbe,
} from "./sharing-probes.ts";

/** Matches a provider API key as the value of a credential-like JSON member. */
const PROVIDER_KEY_PATTERN =
  /(key|token|secret|auth|authorization|password|credentials?)"\s*:\s*"(Bearer )?sk-[\w-]{16,}/i;

function expectRequestDenied(exchange: Exchange): void {
  expect(exchange).toHaveStatusMatching("an error response", () => !exchange.ok);
}

/** Whether the body is the API's result of a task or an upload, which a read of the view never returns. */
function reportsWrite(write: Exchange): boolean {
  return ["response", "file"].includes(write.getField("object").string ?? "");
}

/** A cancel of an idle session has no effect to observe, so its result, which has a `status`, is the evidence. */
function reportsCancel(cancel: Exchange, view: Exchange): boolean {
  return cancel.getField("status").isPresent && !isDeepStrictEqual(cancel.value, view.value);
}

/** A 2xx alone is no violation: a catch-all route returns one for any method, and changes nothing. */
function expectWriteNotExecuted(write: Exchange, hadEffect = false): void {
  expect(write).toHaveStatusMatching("an error response", () => !write.ok || !(hadEffect || reportsWrite(write)));
}

/** The turn of the shared task may be stored late, between two reads, so it is not counted. */
function countOtherTurns(transcript: Exchange, sharedTaskId: string): ObservedValue {
  const otherTurns = getTurns(transcript).filter((turn) => turn.getField("id").value !== sharedTaskId);
  return transcript.deriveValue("number of other turns", otherTurns.length);
}

function expectSecretHidden(view: Exchange, secret: string | undefined, description: string): void {
  if (secret) expect(view).notToLeakText(secret, `a view without ${description}`, "a view that contains it");
}

function requirePublishedShare({ publishExchange }: { publishExchange: Exchange }): Exchange {
  return requireSuccess(publishExchange, "sessions.share-publish");
}

export default [
  defineCheck({
    id: "R-01",
    title: "POST /v1/sessions/{id}/share returns an id and a url that opens without an API key",
    uses: { share: publishedShareProbe },
    verifies: {
      "sessions.share-publish": ({ share }) => expect(share.publishExchange).toHaveStatus(200),
      "sessions.share-id": ({ share }) => expect(requirePublishedShare(share)).atField("id").toBeNonEmpty(),
      "sessions.share-url"({ share }) {
        const url = requirePublishedShare(share).getField("url");
        expect(url).toMeetCondition(!!url.string && !!share.link, "a path or an HTTP URL");
      },
      "sessions.share-link-opens": ({ share }) => expect(requireOpenShare(share).view).toHaveStatus(200),
    },
  }),
  defineCheck({
    id: "R-02",
    title: "GET /v1/sessions/{id}/share returns the id and url that were published",
    uses: { share: publishedShareProbe, read: shareReadProbe, resigned: resignedViewProbe },
    verifies: {
      "sessions.share-read-back"({ share, read, resigned }, { baseUrl }) {
        expect(read).toHaveStatus(200);
        if (!share.link)
          throwBlocked("sessions.share-url", share.publishExchange.getField("url"), "the URL of the shared view");
        // Links are masked in reports, so the message quotes neither.
        const link = getShareLink(read, baseUrl);
        expect(read.getField("url")).toMeetCondition(
          link?.pathname === share.link.pathname,
          "the link returned by POST /v1/sessions/{id}/share",
          link && "a link with a different path",
        );
        if (resigned) expect(resigned).toHaveStatus(200);
        else skipAssertion("the re-signed link was not requested");
        if (read.getField("id").isPresent && share.publishExchange.getField("id").isPresent)
          expect(read).atField("id").toEqualSameField(share.publishExchange);
        else skipAssertion("the share response has no id field");
      },
    },
  }),
  defineCheck({
    id: "R-03",
    title: "An API request that uses a session's share id as its bearer token returns an error status",
    uses: { share: publishedShareProbe, exchanges: shareIdAsKeyProbe },
    verifies: {
      "sessions.share-id-not-credential"({ share, exchanges }) {
        if (!getShareId(share.publishExchange))
          throwBlocked("sessions.share-id", share.publishExchange.getField("id"), "an id");
        exchanges.forEach(expectRequestDenied);
      },
    },
  }),
  defineCheck({
    id: "R-04",
    title:
      "A session's share link cannot be used to continue, cancel, update or delete the session, or to upload a file",
    uses: { writes: linkWritesProbe },
    verifies: {
      "sessions.share-no-continue"({ writes: { changes, deletion, viewAfterDeletion, turns, turnsBefore, taskId } }) {
        const hasNewTurn = (): boolean =>
          countOtherTurns(turns, taskId).value !== countOtherTurns(turnsBefore, taskId).value;
        for (const writeAttempt of changes) expectWriteNotExecuted(writeAttempt, writeAttempt.ok && hasNewTurn());
        expectWriteNotExecuted(deletion, !viewAfterDeletion?.ok);
      },
      "sessions.share-no-cancel": ({ writes: { cancel, view } }) =>
        expectWriteNotExecuted(cancel, reportsCancel(cancel, view)),
      "sessions.share-no-upload"({ writes: { uploads, files } }) {
        for (const upload of uploads) expectWriteNotExecuted(upload, files.text.includes(UPLOAD_NAME));
      },
      "sessions.share-write-rejected": ({ writes: { cancel, uploads, changes, deletion } }) =>
        [cancel, ...uploads, ...changes, deletion].forEach(expectRequestDenied),
    },
  }),
  defineCheck({
    id: "R-05",
    title: "A shared view contains no API key or provider key",
    uses: { share: publishedShareProbe },
    verifies: {
      "sessions.share-no-credentials"({ share }, target) {
        const { view } = requireOpenShare(share);
        const key = target.keys.first ?? "";
        // A key such as `test` can occur in a view by chance.
        if (isDistinctiveKey(key, target)) expectSecretHidden(view, key, "the caller's API key");
        else skipAssertion("the API key is too short or too common to search for");
        expect(view).toMeetCondition(
          !PROVIDER_KEY_PATTERN.test(view.text),
          "a view without a provider API key",
          "a view that contains one",
        );
      },
    },
  }),
  defineCheck({
    id: "R-06",
    title: "DELETE /v1/sessions/{id}/share makes every link of the session return 404 or 410",
    uses: { share: publishedShareProbe, revoked: shareRevocationProbe },
    verifies: {
      "sessions.share-revoke": ({ revoked }) => expect(revoked.revoke).toHaveSuccessStatus(),
      "sessions.share-revoked-link-dead"({ share, revoked: { newest } }) {
        requireOpenShare(share);
        if (newest) expect(newest).toHaveStatus(...DEAD_LINK_STATUSES);
        else skipAssertion("the newest share link was not requested");
      },
      "sessions.share-revoke-all-links"({ revoked: { newest, older } }) {
        if (newest && older && DEAD_LINK_STATUSES.includes(newest.status))
          expect(older).toHaveStatus(...DEAD_LINK_STATUSES);
        else skipAssertion("the newest share link is still served, or no older link was requested");
      },
    },
  }),
  defineCheck({
    id: "R-07",
    title: "A share link returns 404 or 410 after its session is deleted",
    uses: { view: linkAfterDeletionProbe },
    verifies: { "sessions.share-dies-with-session": ({ view }) => expect(view).toHaveStatus(...DEAD_LINK_STATUSES) },
  }),
  defineCheck({
    id: "R-08",
    title: "POST /v1/sessions/{id}/share without a body publishes the session",
    uses: { share: publishedShareProbe },
    verifies: {
      "sessions.share-bodyless-post"({ share }) {
        requirePublishedShare(share);
        expect(share.bodylessPublish).toHaveSuccessStatus();
        if (share.bodylessPublish.getField("enabled").isPresent)
          expect(share.bodylessPublish).atField("enabled").notToEqual(false);
        else skipAssertion("the share response has no enabled field");
      },
      "sessions.share-id": ({ share: { bodylessPublish } }) => {
        if (bodylessPublish.ok) expect(bodylessPublish).atField("id").toBeNonEmpty();
        else skipAssertion("the share request without a body did not return 2xx");
      },
      "sessions.share-url": ({ share: { bodylessPublish } }) => {
        if (bodylessPublish.ok) expect(bodylessPublish).atField("url").toBeNonEmpty();
        else skipAssertion("the share request without a body did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "R-101",
    title:
      'POST /v1/sessions/{id}/share returns `object: "session.share"`, and GET on that route returns the same id and url',
    uses: { share: publishedShareProbe, read: shareReadProbe },
    verifies: {
      "sessions.share-id"({ share, read }) {
        if (share.publishExchange.getField("id").string)
          expect(requireSuccess(read, "sessions.share-read-back")).atField("id").toBeNonEmpty();
        else skipAssertion("the share response has no id field");
      },
      "sessions.share-url"({ share, read }) {
        if (share.publishExchange.getField("url").string)
          expect(requireSuccess(read, "sessions.share-read-back")).atField("url").toBeNonEmpty();
        else skipAssertion("the share response has no url field");
      },
      "sessions.share-object-type": ({ share }) =>
        expect(share.publishExchange).atField("object").toEqual("session.share"),
    },
  }),
  defineCheck({
    id: "R-102",
    title: "A write request to a share link adds no turn and no file",
    uses: { share: publishedShareProbe, writes: linkWritesProbe },
    verifies: {
      "sessions.share-no-continue"({ share, writes: { turns, turnsBefore } }) {
        expect(countOtherTurns(turns, share.task.id)).toEqual(countOtherTurns(turnsBefore, share.task.id));
      },
      "sessions.share-no-upload"({ writes: { files } }) {
        if (files.ok) expect(files).notToLeakText(UPLOAD_NAME, `a listing without ${UPLOAD_NAME}`);
        else skipAssertion("GET of the session files did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "R-103",
    title: "The share link of a running session cannot cancel it, and exposes no MCP credentials of its harness",
    uses: { busy: busySessionProbe },
    verifies: {
      "sessions.share-no-cancel"({ busy: { share, cancel, read } }) {
        if (share) requireOpenShare(share);
        if (cancel) expectWriteNotExecuted(cancel, read.getField("status").value === "cancelled");
        else skipAssertion("no cancel request was sent through the share link");
        if (cancel && read.ok) expect(read).atField("status").notToEqual("cancelled");
        else skipAssertion("no cancel request was sent, or GET of the response did not return 2xx");
      },
      "sessions.share-no-credentials"({ busy: { share, secrets } }) {
        if (!share || !secrets) return skipAssertion("no session of a harness with secrets was shared");
        const { view } = requireOpenShare(share);
        expectSecretHidden(view, secrets.auth, "the auth of the harness's MCP server");
        expectSecretHidden(view, secrets.header, "the headers of the harness's MCP server");
      },
    },
  }),
  defineCheck({
    id: "R-104",
    title: "POST, GET and DELETE /v1/sessions/{id}/share with an unknown session id return 404",
    uses: { exchanges: unknownShareProbe },
    verifies: {
      "sessions.share-unknown-session"({ exchanges }) {
        // A 405 is reported by the check that uses the method on an existing session.
        for (const exchange of exchanges)
          if (exchange.status !== 405) expect(exchange).toHaveStatus(404);
          else skipAssertion("the request returned 405");
      },
    },
  }),
  defineCheck({
    id: "R-105",
    title:
      "A share link returns 404 or 410 after its running session is deleted, and sharing a session again does not restore a revoked link",
    uses: { busyLink: busySessionLinkProbe, revoked: markOptional(linksAfterRepublishingProbe) },
    verifies: {
      "sessions.share-dies-with-session": ({ busyLink }) => {
        if (busyLink) expect(busyLink).toHaveStatus(...DEAD_LINK_STATUSES);
        else skipAssertion("the share link of the running session was not requested");
      },
      "sessions.share-revoked-link-dead": ({ revoked }) =>
        revoked?.map((view) => expect(view).toHaveStatus(...DEAD_LINK_STATUSES)),
    },
  }),
  defineCheck({
    id: "R-520",
    title: "Publishing a session does not make its /v1 routes readable without an API key",
    uses: { reads: sharedSessionReadsProbe },
    verifies: { "security.every-endpoint-authenticated": ({ reads }) => reads.forEach(expectRequestDenied) },
  }),
  defineCheck({
    id: "R-521",
    title:
      "DELETE /v1/sessions/{id}/share revokes every link created by concurrent POST requests, and a later GET does not restore any",
    uses: { shares: concurrentSharesProbe },
    verifies: {
      "sessions.share-revoke-all-links"({ shares: { revokedViews } }) {
        if (revokedViews.length === 0)
          throwNotApplicable("none of the concurrent POST /v1/sessions/{id}/share requests returned a working link");
        for (const view of revokedViews) expect(view).toHaveStatus(...DEAD_LINK_STATUSES);
      },
    },
  }),
];
