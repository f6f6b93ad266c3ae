//! The steps with which a generated workflow gets flakelab.

use crate::runner::CiSetup;
use anyhow::{Result, ensure};

const SHA256_DIGITS: usize = 64;

/// The checksum stands in the workflow, so that whoever can replace the archive still cannot run code in a job.
const DOWNLOAD: &str = r#"- name: Install flakelab
  run: |
    mkdir "$RUNNER_TEMP/flakelab-release"
    cd "$RUNNER_TEMP/flakelab-release"
    curl --fail --silent --show-error --location --retry 3 --output archive.tar.gz "$FLAKELAB_ARCHIVE"
    echo "$FLAKELAB_SHA256  archive.tar.gz" | sha256sum --check
    tar -xzf archive.tar.gz --strip-components 1
    pwd >> "$GITHUB_PATH""#;

/// New workflows may need a newer flakelab, so a change to them empties the cache.
const BUILD_UNLESS_CACHED: &str = r#"- uses: actions/cache@v4
  id: cache
  with:
    path: ~/.cargo/bin/flakelab
    key: flakelab-VERSION-${{ runner.os }}-${{ env.FLAKELAB_SOURCE }}-${{ hashFiles('.github/workflows/flakelab*') }}
- name: Install flakelab
  if: ${{ !steps.cache.outputs.cache-hit }}
  run: cargo install --locked --git "${FLAKELAB_SOURCE:?name the git URL of flakelab}" flakelab"#;

const BUILD: &str = r#"# From source, because a job that ran tests could have written to the cache.
- name: Install flakelab
  run: cargo install --locked --git "${FLAKELAB_SOURCE:?name the git URL of flakelab}" flakelab"#;

#[derive(Clone, Copy)]
pub enum Install<'a> {
    /// Builds it from a git URL. Without one, the workflows take the URL from a repository variable.
    FromSource { url: Option<&'a str> },
    /// Downloads a release archive for Linux.
    FromArchive { url: &'a str, sha256: &'a str },
}

impl Install<'_> {
    /// The lines of the workflow's `env` that the steps read.
    pub fn variables(self) -> Result<Vec<String>> {
        match self {
            Self::FromSource { url } => {
                let url = url.map_or_else(|| "${{ vars.FLAKELAB_SOURCE }}".to_owned(), CiSetup::quote);
                Ok(vec![format!("FLAKELAB_SOURCE: {url}")])
            }
            Self::FromArchive { url, sha256 } => {
                let is_checksum =
                    sha256.len() == SHA256_DIGITS && sha256.chars().all(|digit| digit.is_ascii_hexdigit());
                ensure!(
                    is_checksum,
                    "--sha256 takes {SHA256_DIGITS} hexadecimal digits. The release's SHA256SUMS has them"
                );
                Ok(vec![
                    format!("FLAKELAB_ARCHIVE: {}", CiSetup::quote(url)),
                    format!("FLAKELAB_SHA256: {}", CiSetup::quote(sha256)),
                ])
            }
        }
    }

    /// The steps for a job that can only read.
    pub fn steps(self) -> String {
        match self {
            Self::FromSource { .. } => BUILD_UNLESS_CACHED.replace("VERSION", env!("CARGO_PKG_VERSION")),
            Self::FromArchive { .. } => DOWNLOAD.to_owned(),
        }
    }

    /// The steps for a job that can write, and so must not trust the cache.
    pub fn steps_without_cache(self) -> &'static str {
        match self {
            Self::FromSource { .. } => BUILD,
            Self::FromArchive { .. } => DOWNLOAD,
        }
    }
}
