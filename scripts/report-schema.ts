import { writeFileSync } from "node:fs";
import { getPackageFilePath } from "../src/protocol/package.ts";
import { buildReportJsonSchema } from "../src/report/schema.ts";

writeFileSync(getPackageFilePath("report.schema.json"), JSON.stringify(buildReportJsonSchema()));
