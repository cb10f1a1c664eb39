#!/usr/bin/env node
process.argv.splice(2, 0, "fixture");
await import("../dist/main.js");
