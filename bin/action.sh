#!/usr/bin/env bash
# The main step of action.yml. Keeps to bash 3.2, which macOS runners have.
set -euo pipefail

if [ -n "$INPUT_API_KEY" ]; then export UHP_API_KEY=$INPUT_API_KEY; fi
if [ -n "$INPUT_SECOND_API_KEY" ]; then export UHP_SECOND_API_KEY=$INPUT_SECOND_API_KEY; fi

out=${INPUT_OUT:-uhp-report}
suite=(node "$GITHUB_ACTION_PATH/bin/uhp-conformance.js")
options=(--url "$INPUT_URL")
if [ -n "$INPUT_CLASS" ]; then options+=(--class "$INPUT_CLASS"); fi
if [ -n "$INPUT_BASELINE" ]; then options+=(--baseline "$INPUT_BASELINE"); fi
if [ -n "$INPUT_WAIT" ]; then options+=(--wait "$INPUT_WAIT"); fi

# xargs honours quotes and expands nothing.
arguments=$(xargs printf '%s\n' <<<"$INPUT_ARGS")
user_json=
user_directory=
previous=
if [ -n "$arguments" ]; then
  while IFS= read -r argument; do
    options+=("$argument")
    for pair in "$previous=$argument" "$argument"; do
      case $pair in
      --json=*) user_json=${pair#--json=} ;;
      --out=*) user_directory=${pair#--out=} ;;
      esac
    done
    case $argument in *=*) previous= ;; *) previous=$argument ;; esac
  done <<<"$arguments"
fi

# The run writes its JSON to a new file, so an earlier run's report cannot pass for this one's. The action's own
# files are rendered from it, which leaves every other output flag to the user.
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
report=$temporary_directory/report.json
status=0
"${suite[@]}" "${options[@]}" --json "$report" || status=$?

if [ -f "$report" ]; then
  "${suite[@]}" report "$report" --json "$out/report.json" --html "$out/report.html" --markdown "$out/report.md" \
    --junit "$out/junit.xml" --badge "$out/badge.svg"
  user_json=${user_json:-${user_directory:+$user_directory/report.json}}
  if [ -n "$user_json" ]; then "${suite[@]}" report "$report" --json "$user_json"; fi
  cat "$out/report.md" >>"$GITHUB_STEP_SUMMARY"
  echo "verdict=$(node -p 'JSON.parse(fs.readFileSync(0, "utf8")).verdict' <"$report")" >>"$GITHUB_OUTPUT"
else
  echo "## UHP conformance: no report. The step's log has the cause." >>"$GITHUB_STEP_SUMMARY"
fi
exit "$status"
