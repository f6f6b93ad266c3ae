name: flakelab

on: pull_request

# This job runs the pull request's code, so it can only read.
permissions:
  contents: read
  actions: read

env:
  FLAKELAB_SOURCE: ${{ vars.FLAKELAB_SOURCE }}

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/flakelab
          key: flakelab-0.1.0-${{ runner.os }}-${{ env.FLAKELAB_SOURCE }}
      - name: Install flakelab
        if: ${{ !steps.cache.outputs.cache-hit }}
        run: cargo install --locked --git "${FLAKELAB_SOURCE:?name the git URL of flakelab}" flakelab
      # Add whatever else the tests need.
      - name: Rebuild the history and the baseline
        env:
          GH_TOKEN: ${{ github.token }}
        run: flakelab ci history --branch main
      - name: Scan the changes
        run: |
          flakelab scan --base "origin/$GITHUB_BASE_REF" --format markdown --fail-on none >> "$GITHUB_STEP_SUMMARY"
          flakelab scan --base "origin/$GITHUB_BASE_REF" --format github
      - name: Run and gate
        if: ${{ !cancelled() }}
        run: >-
          flakelab run --format github --summary "$GITHUB_STEP_SUMMARY" --no-auto-quarantine
          --events "$RUNNER_TEMP/flakelab/events.jsonl"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: flakelab-pull-request
          path: ${{ runner.temp }}/flakelab
          overwrite: true
