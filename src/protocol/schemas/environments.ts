import Type from "typebox";
import {
  booleanSchema,
  countSchema,
  defineObject,
  definePartialObject,
  definePrefixedString,
  integerSchema,
  makeNullable,
  markAmended,
  stringArraySchema,
  stringSchema,
} from "./builders.ts";

export const DeclaredPackage = defineObject({ spec: stringSchema }, { name: stringSchema, version: stringSchema });

export const EnvironmentPackage = defineObject(
  { manager: stringSchema, name: stringSchema },
  { version: stringSchema },
);

const buildOutcome = {
  started_at: makeNullable(integerSchema),
  finished_at: makeNullable(integerSchema),
  error: stringSchema,
  files: integerSchema,
  bytes: integerSchema,
};

export const EnvironmentVersion = defineObject(
  { version: Type.Integer({ minimum: 1 }), status: Type.Enum(["building", "ready", "failed", "unknown"]) },
  { ...buildOutcome, packages: integerSchema },
);

export const EnvironmentVersionList = definePartialObject({
  id: stringSchema,
  active: makeNullable(integerSchema),
  versions: Type.Array(EnvironmentVersion),
});

export const EnvironmentBuild = defineObject(
  { id: stringSchema, version: integerSchema, status: Type.Enum(["building", "ready", "failed"]) },
  {
    ...buildOutcome,
    object: Type.Literal("environment.build"),
    ...markAmended({ stage: stringSchema }),
    log: stringSchema,
    packages: Type.Array(EnvironmentPackage),
  },
);

const declaredPackages = Type.Array(DeclaredPackage);

export const Environment = defineObject(
  {
    id: definePrefixedString("henv_"),
    name: stringSchema,
    slug: stringSchema,
    status: Type.Enum(["empty", "building", "ready", "failed"]),
    mount: stringSchema,
  },
  {
    object: Type.Literal("environment"),
    description: stringSchema,
    entry: stringSchema,
    version: makeNullable(integerSchema),
    latestVersion: makeNullable(integerSchema),
    files: definePartialObject({ count: countSchema, bytes: countSchema }),
    packages: Type.Array(EnvironmentPackage),
    declared: definePartialObject({ pip: declaredPackages, npm: declaredPackages, apt: declaredPackages }),
    runtime: definePartialObject({ python: stringSchema }),
    versions: Type.Array(EnvironmentVersion),
    build: makeNullable(EnvironmentVersion),
    createdAt: integerSchema,
    updatedAt: integerSchema,
  },
);

export const EnvironmentList = defineObject({ environments: Type.Array(Environment) });

export const EnvironmentDeleted = definePartialObject({ id: stringSchema, deleted: Type.Literal(true) });

export const EnvironmentHarnessList = definePartialObject({
  id: stringSchema,
  harnesses: Type.Array(definePartialObject({ id: stringSchema, name: stringSchema, base: stringSchema })),
});

export const EnvironmentPackageCheck = defineObject(
  markAmended({
    manager: Type.Enum(["pip", "npm", "apt"]),
    name: stringSchema,
    spec: stringSchema,
    exists: makeNullable(booleanSchema),
  }),
  markAmended({
    object: Type.Literal("environment.package"),
    latest: stringSchema,
    version: stringSchema,
    error: stringSchema,
  }),
);

export const EnvironmentRuntimes = definePartialObject({
  python: stringArraySchema,
  node: stringArraySchema,
  os: definePartialObject({ name: stringSchema, version: stringSchema }),
  apt: booleanSchema,
});

export const EnvironmentFileEntry = defineObject(
  { path: stringSchema, dir: booleanSchema },
  { bytes: countSchema, mtime: integerSchema },
);

export const EnvironmentFileList = defineObject(
  { entries: Type.Array(EnvironmentFileEntry) },
  { count: integerSchema, bytes: integerSchema },
);

export const EnvironmentFileWritten = definePartialObject({
  path: stringSchema,
  bytes: integerSchema,
  dir: booleanSchema,
});

export const EnvironmentFileDeleted = definePartialObject({ path: stringSchema, deleted: booleanSchema });

export const EnvironmentDirectory = definePartialObject({ path: stringSchema, dir: Type.Literal(true) });

export const EnvironmentImportResult = definePartialObject({
  written: integerSchema,
  skipped: integerSchema,
  count: integerSchema,
  bytes: integerSchema,
});
