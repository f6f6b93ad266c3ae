name: flakelab nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

# A job that runs the repository's code can only read, and a job that can write does not check it out.
permissions:
  contents: read

concurrency: flakelab-nightly

env:
  # VARIABLES

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # INSTALL
      # TOOLCHAINS
      # Coverage reports that are put in $RUNNER_TEMP/flakelab/coverage/ are merged too.
      - name: Run a shard
        # The next job gates, once it has every shard.
        continue-on-error: true
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: flakelab run --shard "$SHARD" --no-auto-quarantine --events "$RUNNER_TEMP/flakelab/events.jsonl"
      - uses: actions/upload-artifact@v4
        with:
          name: flakelab-nightly-${{ matrix.shard }}
          path: ${{ runner.temp }}/flakelab
          overwrite: true

  # It is red for as long as it finds a flaky test, and the gate does not wait for it.
  hunt:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # INSTALL
      # TOOLCHAINS
      # A hunt that runs out of time exits with 3. That leaves a warning, and does not fail the job.
      - name: Hunt a shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: >-
          flakelab hunt --shard "$SHARD" --budget 45m --format github
          --summary "$GITHUB_STEP_SUMMARY" || [ $? -eq 3 ]
      - name: Export the diagnoses
        if: ${{ !cancelled() }}
        run: flakelab export --out "$RUNNER_TEMP/hunt.jsonl"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: flakelab-hunt-${{ matrix.shard }}
          path: ${{ runner.temp }}/hunt.jsonl
          overwrite: true

  gate:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    outputs:
      quarantine: ${{ steps.quarantine.outputs.changed }}
      attempt: ${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # INSTALL
      # It exits with 3 if it could not read some record, and has then taken all the others.
      - name: Pull the history and the baseline
        env:
          # GIT_TOKEN
        run: flakelab sync --pull-only || [ $? -eq 3 ]
      - uses: actions/download-artifact@v5
        with:
          pattern: flakelab-nightly-*
          path: ${{ runner.temp }}/shards
      # A shard that was cancelled or has died leaves no artifact, and the gate then fails and names it.
      - name: Gate
        run: |
          mkdir -p "$RUNNER_TEMP/shards"
          flakelab gate "$RUNNER_TEMP/shards" --format github --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: flakelab-history
          path: .git/flakelab
          include-hidden-files: true
          retention-days: 3
          overwrite: true
      - name: Write the dashboard
        if: ${{ !cancelled() }}
        run: flakelab dashboard --out "$RUNNER_TEMP/dashboard"
      - uses: actions/upload-pages-artifact@v4
        if: ${{ !cancelled() }}
        with:
          # This action cannot overwrite the artifact of an earlier attempt.
          name: flakelab-pages-${{ github.run_attempt }}
          path: ${{ runner.temp }}/dashboard
      - name: See whether the quarantine has changed
        id: quarantine
        if: ${{ !cancelled() }}
        run: echo "changed=$(git status --porcelain .flakelab/quarantine.yml)" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.quarantine.outputs.changed }}
        with:
          name: flakelab-quarantine
          path: .flakelab/quarantine.yml
          include-hidden-files: true
          overwrite: true

  # Pushes tonight's results and diagnoses, without their logs, to refs/flakelab/history.
  share:
    needs: [gate, hunt]
    if: ${{ !cancelled() && TRUSTED }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      # UNCACHED_INSTALL
      - name: Make an empty repository
        run: |
          git init --quiet
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/download-artifact@v5
        with:
          name: flakelab-history
          path: .git/flakelab
      - uses: actions/download-artifact@v5
        with:
          pattern: flakelab-hunt-*
          path: ${{ runner.temp }}/hunts
      # The night's results are worth sharing even if no hunt has left a diagnosis.
      - name: Take in the diagnoses
        continue-on-error: true
        run: flakelab import "$RUNNER_TEMP/hunts"
      - name: Push the history
        env:
          # GIT_TOKEN
        run: flakelab sync || [ $? -eq 3 ]

  # Needs "Allow GitHub Actions to create and approve pull requests" in the repository's settings. A pull request that
  # a workflow opens does not start its checks by itself: approve them, or close it and open it again.
  propose:
    needs: gate
    if: ${{ !cancelled() && needs.gate.outputs.quarantine && TRUSTED }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      # UNCACHED_INSTALL
      - uses: actions/download-artifact@v5
        with:
          name: flakelab-quarantine
          path: ${{ runner.temp }}/proposal
      - name: Propose the quarantine for review
        env:
          GH_TOKEN: ${{ github.token }}
        run: flakelab ci propose "$RUNNER_TEMP/proposal/quarantine.yml" --branch BRANCH

  # To publish, have Pages deploy from Actions, and set the variable FLAKELAB_PAGES to true.
  publish:
    needs: gate
    if: ${{ !cancelled() && vars.FLAKELAB_PAGES == 'true' && TRUSTED }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v4
        with:
          artifact_name: flakelab-pages-${{ needs.gate.outputs.attempt }}
