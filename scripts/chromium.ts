import { type Browser, chromium } from "playwright-core";

/** Debian's Chromium, or the browser that CHROMIUM names. playwright-core downloads none. */
export function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
}
