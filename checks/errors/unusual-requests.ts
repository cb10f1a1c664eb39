import { skipWithoutCapability } from "../../src/definition/gates.ts";
import { isRejectedForUnrelatedCause } from "../../src/traffic/exchange-filters.ts";
import { BOUNDARY_FILE_NAMES, MULTIBYTE_TEXT } from "../support/boundary-values.ts";
import { isClientError } from "../support/errors/rejections.ts";
import {
  createUnknownId,
  defineCheck,
  defineProbe,
  expect,
  markOptional,
  requireSuccess,
  skipAssertion,
  UNSUPPORTED_ENDPOINT_STATUSES,
} from "../support/index.ts";
import type { RequestForm } from "../support/request-forms/forms.ts";
import { defineTaskFormsProbe } from "../support/request-forms/probes.ts";
import { expectFormsHandled, tryEachForm } from "../support/request-forms/try-forms.ts";

const CLIENT_ERROR = { isHandled: isClientError, expected: "a 4xx status" };

function buildInputForm(input: unknown): RequestForm {
  return { description: `the input ${JSON.stringify(input)}`, fields: { input } };
}

function buildMediaTypeForm(mediaType: string | null): RequestForm {
  const description = mediaType ? `Content-Type: ${mediaType}` : "no Content-Type";
  return { description, options: { headers: { "content-type": mediaType } } };
}

/** A server that validates only the top level of a body dereferences these. */
const MISTYPED_ITEM_FORMS = {
  nullItem: buildInputForm([null]),
  numericContent: buildInputForm([{ role: "user", content: 42 }]),
  nullPart: buildInputForm([{ role: "user", content: [null] }]),
  objectText: buildInputForm([{ role: "user", content: [{ type: "input_text", text: {} }] }]),
};

/** A framework's JSON parser skips these, and leaves the body undefined. The second is the default of curl. */
const MEDIA_TYPE_FORMS = {
  text: buildMediaTypeForm("text/plain"),
  form: buildMediaTypeForm("application/x-www-form-urlencoded"),
  absent: buildMediaTypeForm(null),
};

const invalidTaskFormsProbe = defineTaskFormsProbe((server, subject) =>
  tryEachForm(server, { ...subject, ...CLIENT_ERROR }, { ...MISTYPED_ITEM_FORMS, ...MEDIA_TYPE_FORMS }),
);

/** URL-encoded ids that no generator makes, which may fail in a typed column, or in a router's decoder or length limit. */
const ID_FORMS = {
  short: { description: "a one-character id", fields: { id: "z" } },
  multibyte: { description: "a multi-byte id", fields: { id: encodeURIComponent(MULTIBYTE_TEXT) } },
  long: { description: "an id of over 100 characters", fields: { id: BOUNDARY_FILE_NAMES.long } },
  // A valid URI, unlike one with a malformed escape, which an HTTP library may reject before the server sees it.
  latin1: { description: "an id whose percent-encoded bytes are not UTF-8", fields: { id: "caf%E9" } },
} satisfies Record<string, RequestForm>;

const unusualIdsProbe = defineProbe({
  async run(server) {
    // A 404 is no evidence from a server that returns it for every path.
    requireSuccess(await server.get("/v1/harnesses"), "harnesses.list");
    const collections = [
      "harnesses",
      "responses",
      ...(server.target.capabilities.has("session_listing") ? ["sessions"] : []),
    ];
    const readIds = (collection: string) =>
      tryEachForm(
        server,
        {
          ...CLIENT_ERROR,
          send: (options, fields) =>
            server.get(`/v1/${collection}/${String(fields?.id ?? createUnknownId("n"))}`, options),
        },
        ID_FORMS,
      );
    return Promise.all(collections.map(readIds));
  },
});

/** A handler that reads the part `file` without testing for it fails on both. */
const uploadsWithoutFileProbe = defineProbe({
  notApplicableIf: skipWithoutCapability("files_input"),
  run: async (server) => [
    await server.postForm("/v1/files", { purpose: "user_data" }),
    await server.post("/v1/files", { purpose: "user_data" }),
  ],
});

export default [
  defineCheck({
    id: "E-420",
    title: "A request with a wrongly typed `input` item, a wrong Content-Type or a malformed id returns 4xx, not 5xx",
    uses: { tasks: markOptional(invalidTaskFormsProbe), ids: unusualIdsProbe },
    verifies: {
      "errors.invalid-input-wrong-type": ({ tasks }) =>
        expectFormsHandled([tasks], "nullItem", "numericContent", "nullPart", "objectText"),
      "errors.invalid-input-unparsable": ({ tasks }) => expectFormsHandled([tasks], "text", "form", "absent"),
      "errors.standard-code-used": ({ ids }) => expectFormsHandled(ids, "short", "multibyte", "long", "latin1"),
    },
  }),
  defineCheck({
    id: "E-421",
    title: "POST /v1/files without a multipart part named `file` returns 4xx",
    uses: { uploads: uploadsWithoutFileProbe },
    verifies: {
      "errors.invalid-input-unparsable"({ uploads }) {
        for (const exchange of uploads) {
          if (isRejectedForUnrelatedCause(exchange) || UNSUPPORTED_ENDPOINT_STATUSES.includes(exchange.status))
            skipAssertion("the upload was rejected for a cause other than its body");
          else expect(exchange).toHaveClientErrorStatus();
        }
      },
    },
  }),
];
