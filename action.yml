name: UHP conformance
description: Check a Unified Harness Protocol server against the specification
branding:
  icon: check-circle
  color: green

inputs:
  url:
    description: The server's root URL
    required: true
  api-key:
    description: The bearer token. Default is UHP_API_KEY
  second-api-key:
    description: Another principal's token, for the checks of isolation. Default is UHP_SECOND_API_KEY
  class:
    description: core, extended or full. Default is the class that the server claims
  baseline:
    description: A YAML file of known failures
  wait:
    description: Seconds to wait for the server to start
    default: "30"
  out:
    description: The directory for report.json, report.html, report.md, junit.xml and badge.svg
    default: uhp-report
  args:
    description: More options, split at white space outside quotes. Nothing in them is expanded

outputs:
  verdict:
    description: passed, unverified, partial or failed. Empty when no verdict was possible
    value: ${{ steps.check.outputs.verdict }}

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v7
      with:
        node-version: 26
        package-manager-cache: false

    - name: Build the suite, unless it came built from npm
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        [ -f package-lock.json ] || exit 0
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
        npm run build

    - name: Check the server
      id: check
      shell: bash
      # Inputs reach the script as variables, so that none is read as shell code and no key is on a command line.
      env:
        INPUT_URL: ${{ inputs.url }}
        INPUT_API_KEY: ${{ inputs.api-key }}
        INPUT_SECOND_API_KEY: ${{ inputs.second-api-key }}
        INPUT_CLASS: ${{ inputs.class }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/bin/action.sh"
