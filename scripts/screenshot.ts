import { parseArgs } from "node:util";
import { renderHtml } from "../src/report/html/page.ts";
import { readReport } from "../src/report/read.ts";
import { launchChromium } from "./chromium.ts";

const USAGE = "Usage: npm run screenshot -- REPORT.json [docs/report.png] [--dark] [--width 1200] [--height 1500]";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    dark: { type: "boolean" },
    width: { type: "string", default: "1200" },
    height: { type: "string", default: "1500" },
  },
});
const [file, image = "docs/report.png"] = positionals;
if (file === undefined) throw new Error(USAGE);

const html = renderHtml(await readReport(file));
const browser = await launchChromium();
try {
  const page = await browser.newPage({
    viewport: { width: Number(values.width), height: Number(values.height) },
    colorScheme: values.dark ? "dark" : "light",
  });
  await page.setContent(html);
  await page.screenshot({ path: image });
} finally {
  await browser.close();
}
