import { expectOtherFieldsUnchanged, expectUpdateApplied } from "../support/contracts/update.ts";
import { isClientError } from "../support/errors/rejections.ts";
import { expectSkillsMatch } from "../support/harnesses/settings-assertions.ts";
import { getWrittenName } from "../support/harnesses/writes.ts";
import { defineCheck, expect, requireSuccess, skipAssertion, throwNotApplicable } from "../support/index.ts";
import {
  boundarySkillsProbe,
  longHarnessListProbe,
  multibyteNameProbe,
  singleSettingUpdatesProbe,
} from "./boundary-probes.ts";
import { expectFilesUnchanged, expectSameBytes, expectSamePaths } from "./skill-assertions.ts";

export default [
  defineCheck({
    id: "F-520",
    title:
      "After PUT /v1/harnesses/{id} changes one setting, GET /v1/harnesses/{id} and GET /v1/harnesses both return the new value",
    uses: { roundTrips: singleSettingUpdatesProbe },
    verifies: {
      "harnesses.update"({ roundTrips }) {
        for (const roundTrip of roundTrips) {
          if (isClientError(roundTrip.exchange)) skipAssertion("the server rejected the value");
          else expectUpdateApplied(roundTrip);
          expectOtherFieldsUnchanged(roundTrip, ["name", "defaultModel"]);
        }
      },
    },
  }),
  defineCheck({
    id: "F-521",
    title:
      "POST /v1/harnesses with spaces, quotes and multi-byte characters in the `name` field returns that name unchanged",
    uses: { named: multibyteNameProbe },
    verifies: {
      "harnesses.create-field-mapping"({ named: { created, read } }) {
        if (isClientError(created))
          throwNotApplicable(
            "POST /v1/harnesses returned 4xx for a name with spaces, quotes and multi-byte characters",
          );
        expect(created).toHaveSuccessStatus();
        if (read)
          for (const harness of [created, read]) expect(harness).atField("name").toEqual(getWrittenName(created));
      },
    },
  }),
  defineCheck({
    id: "F-522",
    title: "Skills with many, deep, large or unusually named files are returned byte for byte, also after a PUT",
    uses: { harnesses: boundarySkillsProbe },
    verifies: {
      "harnesses.skill-round-trip"({ harnesses }) {
        const acceptedHarnesses = harnesses.filter(({ created }) => !isClientError(created));
        if (acceptedHarnesses.length === 0)
          throwNotApplicable(
            "POST /v1/harnesses rejected every test skill with many, deep, large or unusually named files",
          );
        for (const { created, stored } of acceptedHarnesses) {
          expect(created).toHaveSuccessStatus();
          if (stored) expectSkillsMatch(created.requestJson, stored.read);
        }
      },
      "harnesses.skill-files-endpoint"({ harnesses }) {
        for (const { stored } of harnesses) stored?.directories.forEach(expectSamePaths);
      },
      "harnesses.skill-text-preserved"({ harnesses }) {
        for (const { stored } of harnesses)
          for (const directory of stored?.directories ?? []) expectSameBytes(directory, "content");
      },
      "harnesses.skill-binary-preserved"({ harnesses }) {
        for (const { stored } of harnesses)
          for (const directory of stored?.directories ?? []) expectSameBytes(directory, "content_b64");
      },
      "harnesses.skill-survives-put"({ harnesses }) {
        for (const { stored } of harnesses)
          if (stored?.renamed.ok) expectFilesUnchanged(stored.directories, stored.directoriesAfter);
          else skipAssertion("the create or the update did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "F-523",
    title: "GET /v1/harnesses lists each created harness once, also when there are more than 25",
    uses: { listing: longHarnessListProbe },
    verifies: {
      "harnesses.create"({ listing: { list, ids } }) {
        const harnesses = requireSuccess(list, "harnesses.list").getField("harnesses");
        const listedCount = ids.filter((id) => harnesses.filterItems("id", id).length === 1).length;
        expect(harnesses.deriveValue("listed", listedCount === ids.length)).toMeetCondition(
          listedCount === ids.length,
          `each of the run's ${ids.length} harnesses once`,
          `${listedCount} of them`,
        );
      },
    },
  }),
];
