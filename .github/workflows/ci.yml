name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # Debian, because .ci/run installs its Chromium.
    container: node:26-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  # A job of its own, because it takes longer than all of .ci/run.
  variants:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: npm ci
      - run: node bin/uhp-conformance.js prove --only variants

  action:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      # A copy, because the action installs afresh in its own folder.
      - name: Start the reference server
        run: |
          cp -R . "$RUNNER_TEMP/server"
          cd "$RUNNER_TEMP/server"
          npm ci
          node bin/uhp-conformance.js stub --port 8080 --api-key first --second-api-key second >server.log 2>&1 &
      - uses: ./
        with:
          url: http://127.0.0.1:8080
          api-key: first
          second-api-key: second
          class: core
