/** The helpers for defining defects and variants. */

export * from "./middleware.ts";
export * from "./mutations.ts";
export {
  defineDefect,
  defineThoroughDefect,
  defineVariant,
  type ServerPatch,
  type ServerPatchSet,
} from "./patch-set.ts";
export * from "./providers.ts";
export * from "./streams.ts";
export * from "./tasks.ts";
