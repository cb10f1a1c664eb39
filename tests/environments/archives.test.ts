import { expect, test } from "vitest";
import { createTarArchive, createZipArchive } from "../../checks/support/environments/archives.ts";
import { readArchive } from "../../stubs/server/environments/archive.ts";

test.each([
  ["zip", createZipArchive],
  ["tar", createTarArchive],
])("a %s keeps each member's path and kind as given", (_, pack) => {
  const { body } = pack({ "a/": "", "a/b": "x".repeat(512), "../up": "y", "/abs": "", link: { linkTo: "../t" } });
  const members = readArchive(Buffer.from(body), 10_000);
  expect(members).toMatchObject([
    { path: "a/", kind: "directory" },
    { path: "a/b", kind: "file", bytes: Buffer.from("x".repeat(512)) },
    { path: "../up", kind: "file", bytes: Buffer.from("y") },
    { path: "/abs", kind: "file" },
    { path: "link", kind: "other" },
  ]);
});

test.each(["ustar", "pax", "gnu"])("a %s tar keeps a path of over 100 bytes, and marks a hard link", (format) => {
  const path = `${"d".repeat(60)}/${"é".repeat(30)}`;
  const { body } = createTarArchive({ [path]: "x", link: { linkTo: "target", isHardLink: true } }, format);
  expect(readArchive(Buffer.from(body), 10_000)).toMatchObject([
    { path, kind: "file", bytes: Buffer.from("x"), isExecutable: true },
    { path: "link", kind: "other" },
  ]);
});
