import authentication from "./authentication.ts";
import envelope from "./envelope.ts";
import messageLeaks from "./message-leaks.ts";
import requests from "./requests.ts";
import statuses from "./statuses.ts";
import unusualRequests from "./unusual-requests.ts";

export default [authentication, envelope, statuses, messageLeaks, requests, unusualRequests].flat();
