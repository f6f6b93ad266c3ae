//! The report formats that flakelab reads, one to a file.
//!
//! To add a format, write a file here that defines a [`Format`], and list that in [`FORMATS`]. `import`, `gate` and
//! custom runners then all read it.

mod bazel;
mod ctrf;
mod cucumber;
mod dotnet;
mod events;
mod go_test;
mod jest;
mod junit;
mod libtest;
mod mocha;
mod nunit;
mod playwright;
mod rspec;
mod tap;
mod testng;
#[cfg(test)]
mod tests;
mod trx;
mod xunit;

use super::format::Format;

/// If two formats of the same syntax recognise a report, the earlier one reads it.
pub const FORMATS: &[Format] = &[
    junit::FORMAT,
    trx::FORMAT,
    nunit::FORMAT,
    xunit::FORMAT,
    testng::FORMAT,
    events::FORMAT,
    go_test::FORMAT,
    libtest::FORMAT,
    bazel::FORMAT,
    ctrf::FORMAT,
    jest::JEST,
    jest::VITEST,
    mocha::FORMAT,
    playwright::FORMAT,
    rspec::FORMAT,
    cucumber::FORMAT,
    tap::FORMAT,
];
