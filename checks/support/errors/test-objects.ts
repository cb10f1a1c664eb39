import type { Endpoint } from "../../../src/protocol/endpoints.ts";
import { CREATE_RESPONSE_ROUTE } from "../../../src/traffic/response-snapshots.ts";
import { encodePath, type RequestOptions, type TargetClient } from "../index.ts";
import {
  getEndpointsUnderTest,
  getRouteParameterNames,
  type RouteParameters,
  sendMinimalRequest,
} from "./endpoints.ts";

/** Test objects for route parameters, each created on first use. */
export class TestObjects {
  private readonly server: TargetClient;
  private readonly ids: RouteParameters;
  private readonly createOptions: RequestOptions;

  /** `taskIds` are the ids that this class cannot create: those of a task. */
  constructor(server: TargetClient, taskIds: RouteParameters = {}, createOptions: RequestOptions = {}) {
    this.server = server;
    this.ids = { ...taskIds };
    this.createOptions = createOptions;
  }

  /** A parameter is undefined if its object cannot be created. Not safe for concurrent calls. */
  async resolveIds(endpoint: Endpoint): Promise<RouteParameters> {
    for (const parameter of getRouteParameterNames(endpoint)) {
      if (!(parameter in this.ids)) this.ids[parameter] = await this.createObject(endpoint, parameter);
    }
    return { ...this.ids };
  }

  /** Creates the object with a POST to its parent collection. */
  private async createObject({ route }: Endpoint, parameter: string): Promise<string | undefined> {
    const createRoute = route.slice(0, route.indexOf(`/{${parameter}}`)).replace(/^\w+/, "POST");
    const createEndpoint = getEndpointsUnderTest(this.server.target).find((endpoint) => endpoint.route === createRoute);
    if (!createEndpoint || createEndpoint.optional || createRoute === CREATE_RESPONSE_ROUTE) return undefined;
    const createExchange = await sendMinimalRequest(this.server, createEndpoint, this.ids, this.createOptions);
    const id = createExchange.getField("id").string;
    const entry = this.server.ownership.findCreatedBy(createExchange.request);
    return createExchange.ok && !(entry && this.server.ownership.isForeign(entry)) ? id : undefined;
  }
}

/** Finds the ids of a task that the run started and that is still stored. */
export async function findTestTaskIds(server: TargetClient): Promise<RouteParameters> {
  const taskRequests = server
    .getExchanges()
    .filter(({ route, request }) => route === CREATE_RESPONSE_ROUTE && request.credential === "first");
  for (const taskRequest of taskRequests) {
    const id = taskRequest.getField("id").string;
    if (id && (await server.get(encodePath`/v1/responses/${id}`)).ok) {
      return { response_id: id, session_id: taskRequest.getField("metadata.session_id").string };
    }
  }
  return {};
}
