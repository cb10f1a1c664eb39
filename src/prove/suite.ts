import { CHECKS } from "../../checks/index.ts";
import { DEFECTS } from "../../stubs/defects/index.ts";
import { VARIANTS } from "../../stubs/variants/index.ts";
import type { Suite } from "./prove.ts";

export const SUITE: Suite = { checks: CHECKS, defects: DEFECTS, variants: VARIANTS };
