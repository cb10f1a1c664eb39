import { escapeMarkup } from "./text.ts";

/** HTML or XML that is already safe. Only `markup` and trusted files make one. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

/** `false` and `undefined` render as nothing, so that `condition && markup` works. */
export type MarkupContent = Markup | string | number | false | undefined | MarkupContent[];

/** A template tag that escapes every value put into it, unless the value is `Markup` itself. */
export function markup(literals: TemplateStringsArray, ...values: MarkupContent[]): Markup {
  return new Markup(String.raw({ raw: literals }, ...values.map(renderContent)));
}

function renderContent(content: MarkupContent): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(renderContent).join("");
  return content === false || content === undefined ? "" : escapeMarkup(String(content));
}
