name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  archive:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-latest, target: x86_64-unknown-linux-musl}
          - {runner: macos-latest, target: aarch64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the C compiler for a static binary
        if: ${{ runner.os == 'Linux' }}
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - name: Build the archive
        run: |
          rustup target add "$TARGET"
          scripts/archive "$TARGET"
      - name: Run the demo from the archive
        run: |
          tar -xzf target/archives/*.tar.gz -C "$RUNNER_TEMP" --strip-components 1
          cd "$RUNNER_TEMP"
          ./flakelab demo --format json > demo.json
          grep -q '"verdict": "flaky"' demo.json
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/archives/*.tar.gz

  # The release is a draft, for a person to read and publish.
  draft:
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum flakelab-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes flakelab-*.tar.gz SHA256SUMS
