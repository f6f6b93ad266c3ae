name: flakelab

on: pull_request

# This job runs the pull request's code, so it can only read, and shares nothing. What it tests is the pull request
# merged into its base branch.
permissions:
  contents: read

env:
  # VARIABLES

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # INSTALL
      # It exits with 3 if it could not read some record, and has then taken all the others.
      - name: Pull the history and the baseline
        env:
          # GIT_TOKEN
        run: flakelab sync --pull-only || [ $? -eq 3 ]
      # TOOLCHAINS
      - name: Scan the changes
        run: |
          flakelab scan --base "origin/$GITHUB_BASE_REF" --format markdown --fail-on none > "$RUNNER_TEMP/findings.md"
          flakelab scan --base "origin/$GITHUB_BASE_REF" --format github
      - name: Run and gate
        if: ${{ !cancelled() }}
        run: >-
          flakelab run --format github --summary "$GITHUB_STEP_SUMMARY" --no-auto-quarantine
          --events "$RUNNER_TEMP/flakelab/events.jsonl"
      # A hunt that runs out of time exits with 3. That leaves a warning, and does not fail the job.
      - name: Hunt the changed tests
        if: ${{ !cancelled() }}
        run: >-
          flakelab hunt --select changed --base "origin/$GITHUB_BASE_REF" --format github
          --summary "$GITHUB_STEP_SUMMARY" || [ $? -eq 3 ]
      # They come last, so that the summary opens on the gate.
      - name: Add the findings to the summary
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/findings.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: flakelab-pull-request
          path: ${{ runner.temp }}/flakelab
          overwrite: true
