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
  FLAKELAB_SOURCE: ${{ vars.FLAKELAB_SOURCE }}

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
      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/flakelab
          key: flakelab-0.1.0-${{ runner.os }}-${{ env.FLAKELAB_SOURCE }}
      - name: Install flakelab
        if: ${{ !steps.cache.outputs.cache-hit }}
        run: cargo install --locked --git "${FLAKELAB_SOURCE:?name the git URL of flakelab}" flakelab
      # Add whatever else the tests need.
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

  gate:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read
    outputs:
      quarantine: ${{ steps.quarantine.outputs.changed }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/flakelab
          key: flakelab-0.1.0-${{ runner.os }}-${{ env.FLAKELAB_SOURCE }}
      - name: Install flakelab
        if: ${{ !steps.cache.outputs.cache-hit }}
        run: cargo install --locked --git "${FLAKELAB_SOURCE:?name the git URL of flakelab}" flakelab
      - name: Rebuild the history and the baseline
        env:
          GH_TOKEN: ${{ github.token }}
        run: flakelab ci history --branch main
      - uses: actions/download-artifact@v5
        with:
          pattern: flakelab-nightly-*
          path: ${{ runner.temp }}/shards
      - name: Gate
        run: flakelab gate "$RUNNER_TEMP/shards" --format github --summary "$GITHUB_STEP_SUMMARY"
      - name: Write the dashboard
        if: ${{ !cancelled() }}
        run: flakelab dashboard --out "$RUNNER_TEMP/dashboard"
      - uses: actions/upload-pages-artifact@v4
        if: ${{ !cancelled() }}
        with:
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

  # Needs "Allow GitHub Actions to create and approve pull requests" in the repository's settings.
  propose:
    needs: gate
    if: ${{ !cancelled() && needs.gate.outputs.quarantine && github.ref_name == 'main' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      # From source, because a job that ran tests could have written to the cache.
      - name: Install flakelab
        run: cargo install --locked --git "${FLAKELAB_SOURCE:?name the git URL of flakelab}" flakelab
      - uses: actions/download-artifact@v5
        with:
          name: flakelab-quarantine
          path: ${{ runner.temp }}/proposal
      - name: Propose the quarantine for review
        env:
          GH_TOKEN: ${{ github.token }}
        run: flakelab ci propose "$RUNNER_TEMP/proposal/quarantine.yml" --branch main

  # To publish, have Pages deploy from Actions, and set the variable FLAKELAB_PAGES to true.
  publish:
    needs: gate
    if: ${{ !cancelled() && vars.FLAKELAB_PAGES == 'true' && github.ref_name == 'main' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v4
