import {
  expectOutputContains,
  expectOutputLacks,
  findCommandOutput,
  requireScriptOutput,
} from "../support/environments/shell-output.ts";
import { getTreePaths } from "../support/environments/source-files.ts";
import { requireMountSupport } from "../support/environments/test-environment.ts";
import { defineCheck, expect, requireSuccess, skipAssertion, type Task, throwNotApplicable } from "../support/index.ts";
import { SUCCESS_MARKER } from "./package-probes.ts";
import {
  changedAttachmentProbe,
  projectBuildProbe,
  projectTaskProbe,
  recreatedEnvironmentProbe,
} from "./project-probes.ts";

function hasOutput(task: Task, label: string, text: string): boolean {
  return findCommandOutput(task, label)?.string?.includes(text) === true;
}

export default [
  defineCheck({
    id: "EN-588",
    title:
      "After an environment is renamed, a session can read, but not modify, every source file and the output of setup.sh at the mount path",
    uses: { project: projectTaskProbe },
    verifies: {
      "environments.mounted-before-start"({ project: { task } }) {
        // Any other error comes from a sandbox without sha256sum, or without its --quiet option.
        if ([SUCCESS_MARKER, "FAILED"].some((text) => hasOutput(task, "sums", text)))
          expectOutputContains(task, "sums", SUCCESS_MARKER);
        else skipAssertion("sha256sum did not compare the files");
      },
      "environments.build-setup-sh": ({ project }) => expectOutputContains(project.task, "change", project.setupToken),
      "environments.write-refused"({ project: { task, setupToken, writeToken } }) {
        if (hasOutput(task, "change", setupToken)) expectOutputLacks(task, "change", writeToken);
        else skipAssertion("the session did not read the output of setup.sh");
      },
    },
  }),
  defineCheck({
    id: "EN-589",
    title: "Programs that a build installed from the source tree run in a session, by absolute path and through PATH",
    uses: { project: projectTaskProbe },
    verifies: {
      "environments.same-toolchain"({ project: { task, hasPackages } }) {
        if (!hasPackages) throwNotApplicable("the server does not install packages from the source tree");
        expectOutputContains(task, "path", SUCCESS_MARKER);
      },
      "environments.dependencies-on-path"({ project: { task } }) {
        if (hasOutput(task, "path", SUCCESS_MARKER)) expectOutputContains(task, "name", SUCCESS_MARKER);
        else skipAssertion("the installed programs did not run by absolute path");
      },
    },
  }),
  defineCheck({
    id: "EN-590",
    title:
      "After an environment has been used by a task, POST /v1/responses still returns 4xx for an unknown, unbuilt or deleted environment",
    uses: { tasks: changedAttachmentProbe },
    verifies: {
      // A server that binds a session to one environment may reject the change with another code.
      "environments.task-unknown-environment": ({ tasks }) => expect(tasks.unknownInSession).toHaveClientErrorStatus(),
      "environments.task-unbuilt-environment": ({ tasks }) =>
        expect(requireMountSupport(tasks.afterReattach)).toHaveError(409, "environment_not_ready"),
      "environments.task-after-delete"({ tasks: { deletedRead, afterDelete } }) {
        if (deletedRead.ok) return skipAssertion("the environment can still be read after its DELETE");
        for (const exchange of afterDelete) expect(exchange).toHaveError(404, "environment_not_found");
      },
    },
  }),
  defineCheck({
    id: "EN-591",
    title: "A deleted environment's name can be used again, and the new environment has none of its files or versions",
    uses: { recreated: recreatedEnvironmentProbe },
    verifies: {
      "environments.delete"({ recreated: { created, contents } }) {
        expect(created).toHaveSuccessStatus();
        if (!contents) return;
        expect(getTreePaths(contents.tree)).toEqual([]);
        expect(contents.versions).atField("versions").toBeEmptyOrAbsent();
      },
    },
  }),
  defineCheck({
    id: "EN-592",
    title: "A script that is executable in an imported tar is executable in the build",
    uses: { project: projectBuildProbe },
    verifies: {
      "environments.import-keeps-executable"({ project: { scriptImport, build } }) {
        requireSuccess(scriptImport, "environments.import-tar");
        expect(requireScriptOutput(build.ended.getField("log"), "script")).toContain(SUCCESS_MARKER);
      },
    },
  }),
];
