/** Sends one request in several forms, and attributes a different result to the form that caused it. */

import { isRejectedForUnrelatedCause } from "../../../src/traffic/exchange-filters.ts";
import { buildIdempotencyOptions } from "../contracts/idempotency.ts";
import { isProxyOrNetworkError } from "../errors/rejections.ts";
import {
  type Exchange,
  expect,
  type RequestOptions,
  skipAssertion,
  type TargetClient,
  type TaskFields,
} from "../index.ts";
import type { RequestForm } from "./forms.ts";

interface FormResult {
  form: RequestForm;
  exchange: Exchange;
  isHandled: boolean;
  /** Describes the result of the plain request. */
  expected: string;
}

/** A form has no result if a proxy rejected it, or if the plain request failed too. */
export type FormResults<Name extends string> = Partial<Record<Name, FormResult>>;

/** A request, and the result that it has in its plain form. */
export interface FormSubject {
  send(options: RequestOptions, fields?: TaskFields): Promise<Exchange>;
  isHandled(exchange: Exchange): boolean;
  expected: string;
}

/** A quota or a conflict depends on the run's other objects, and not on the form of a request. */
const STATE_DEPENDENT_STATUSES = [402, 403, 409];

/** Sends each form alone. A different result counts only if the plain request still has the expected one after it. */
export async function tryEachForm<Name extends string>(
  server: TargetClient,
  subject: FormSubject,
  forms: Record<Name, RequestForm>,
): Promise<FormResults<Name>> {
  const results: FormResults<Name> = {};
  for (const [name, form] of Object.entries<RequestForm>(forms)) {
    const exchange = await sendInForms(server, subject, [form]);
    if (!exchange || isRejectedForUnrelatedCause(exchange) || STATE_DEPENDENT_STATUSES.includes(exchange.status))
      continue;
    const isHandled = subject.isHandled(exchange);
    if (!isHandled && !subject.isHandled(await subject.send({}))) break;
    results[name as Name] = { form, exchange, isHandled, expected: subject.expected };
    // A task that the server should have rejected is billed, so one is enough.
    if (!isHandled && exchange.ok) break;
  }
  return results;
}

/** As `tryEachForm`, with a single request if the server handles all `forms` at once. For forms without `fields`. */
export async function tryCombinedForms<Name extends string>(
  server: TargetClient,
  subject: FormSubject,
  forms: Record<Name, RequestForm>,
): Promise<FormResults<Name>> {
  const exchange = await sendInForms(server, subject, Object.values(forms));
  if (!exchange || !subject.isHandled(exchange)) return tryEachForm(server, subject, forms);
  const entries = Object.entries<RequestForm>(forms);
  const { expected } = subject;
  return Object.fromEntries(
    entries.map(([name, form]) => [name, { form, exchange, isHandled: true, expected }]),
  ) as FormResults<Name>;
}

/** Undefined if a proxy rejects the request, or the connection closes. */
async function sendInForms(
  server: TargetClient,
  subject: FormSubject,
  forms: RequestForm[],
): Promise<Exchange | undefined> {
  const allOptions = forms.map((form) => (form.hasIdempotencyKey ? buildIdempotencyOptions(server) : form.options));
  const headers = Object.assign({}, ...allOptions.map((options) => options?.headers));
  try {
    return await subject.send(
      Object.assign({}, ...allOptions, { headers, allowsProxyRejection: true }),
      forms[0]?.fields,
    );
  } catch (error) {
    if (isProxyOrNetworkError(error)) return undefined;
    throw error;
  }
}

/** Asserts that each of the named forms had the result of the plain request, or was declined with an allowed status. */
export function expectFormsHandled<Name extends string>(
  allResults: (FormResults<Name> | undefined)[],
  ...names: NoInfer<Name>[]
): void {
  const results = allResults.flatMap((resultsByName) => names.flatMap((name) => resultsByName?.[name] ?? []));
  if (results.length === 0) skipAssertion("a proxy rejected the request, or its plain form failed too");
  for (const { form, exchange, isHandled, expected } of results) {
    expect(exchange).toHaveStatusMatching(
      `${expected}, also with ${form.description}`,
      (status) => isHandled || form.allowedStatuses?.includes(status) === true,
    );
  }
}
