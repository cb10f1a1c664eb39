import type { Endpoint } from "../../../src/protocol/endpoints.ts";
import { CREATE_RESPONSE_ROUTE } from "../../../src/traffic/response-snapshots.ts";
import { getEndpointsUnderTest, getRouteParameterNames, sendMinimalRequest } from "../errors/endpoints.ts";
import { taskOnUnknownHarnessProbe } from "../errors/probes.ts";
import { TestObjects } from "../errors/test-objects.ts";
import {
  createUnknownId,
  defineProbe,
  type Exchange,
  type Probe,
  type TargetClient,
  throwNotApplicable,
} from "../index.ts";
import { HTTP_FORMS, JSON_FORMS, LARGER_BODY_FORMS, TASK_BODY_FORMS } from "./forms.ts";
import { type FormResults, type FormSubject, tryCombinedForms, tryEachForm } from "./try-forms.ts";

const RAW_BODY_ROUTE = /^POST \/v1\/files$|^PUT .*\{path\}$/;

function isHarnessNotFound({ errorCode, ok }: Exchange): boolean {
  return !ok && errorCode === "harness_not_found";
}

/** A task on an unknown harness costs nothing, and its error shows that the server parsed the body. */
export function defineTaskFormsProbe<Data>(
  run: (server: TargetClient, subject: FormSubject) => Promise<Data>,
): Probe<Data> {
  return defineProbe({
    reads: { plain: taskOnUnknownHarnessProbe },
    run(server, { plain }) {
      if (!isHarnessNotFound(plain))
        throwNotApplicable(
          "POST /v1/responses with an unknown metadata.harness_id did not return harness_not_found, which this check relies on",
        );
      return run(server, {
        send: (options, fields) =>
          server.sendTaskExpectingRejection(
            { ...fields, metadata: { ...fields?.metadata, harness_id: createUnknownId("chrn_") } },
            options,
          ),
        isHandled: isHarnessNotFound,
        expected: "harness_not_found for the unknown harness",
      });
    },
  });
}

export const taskHttpFormsProbe = defineTaskFormsProbe((server, subject) => tryEachForm(server, subject, HTTP_FORMS));

export const taskJsonFormsProbe = defineTaskFormsProbe((server, subject) => {
  const { charset, past100Kb } = JSON_FORMS;
  return tryEachForm(server, subject, { charset, past100Kb, ...LARGER_BODY_FORMS });
});

export const taskBodyFormsProbe = defineTaskFormsProbe((server, subject) =>
  tryEachForm(server, subject, TASK_BODY_FORMS),
);

/** Excludes an endpoint that starts a task or a job, because that may use a model. */
function takesBodyAtNoCost({ route, body, optional, success }: Endpoint): boolean {
  const takesBody = body !== undefined || RAW_BODY_ROUTE.test(route);
  return takesBody && !optional && route !== CREATE_RESPONSE_ROUTE && !success.includes(202);
}

/** Sends a valid request in every form to each other endpoint that takes a body, using test objects. */
export const endpointFormsProbe = defineProbe({
  async run(server) {
    const testObjects = new TestObjects(server);
    const results: FormResults<keyof typeof JSON_FORMS>[] = [];
    for (const endpoint of getEndpointsUnderTest(server.target).filter(takesBodyAtNoCost)) {
      const ids = await testObjects.resolveIds(endpoint);
      if (getRouteParameterNames(endpoint).some((name) => name !== "path" && !ids[name])) continue;
      const subject: FormSubject = {
        send: (options) => sendMinimalRequest(server, endpoint, ids, options),
        isHandled: ({ ok }) => ok,
        expected: "a 2xx status",
      };
      results.push(await tryCombinedForms(server, subject, endpoint.body ? JSON_FORMS : HTTP_FORMS));
    }
    return results;
  },
});
