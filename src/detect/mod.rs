//! Finds risky test code, and the tests themselves, in source text. Nothing here runs anything or reads a file.
//!
//! Each of these modules uses only those before it:
//!
//! 1. `syntax` parses a file, and gives each node a role that is the same in every language.
//! 2. `semantics` resolves names, spells each call as a dotted path, and knows which test a node is in.
//! 3. `lang` has one file for each language, which tells the first two what they need to know about it.
//! 4. `source_file` puts those three together for one file.
//! 5. `rules` has one file for each rule. A rule is written once, for all languages.
//! 6. `detector` runs the rules, and `findings` turns what they flag into findings with fingerprints.

mod candidate;
mod classes;
mod detector;
mod findings;
mod highlight;
mod insertion;
mod lang;
mod rules;
mod semantics;
mod source_file;
mod statements;
mod suppressions;
mod syntax;
mod test_sites;

#[cfg(test)]
mod rule_tests;
#[cfg(test)]
mod tests;

pub use classes::{Class, Classes, JvmName, JvmNames};
pub use detector::Detector;
pub use findings::Findings;
pub use highlight::highlight;
pub use insertion::insertions;
pub use lang::is_source;
pub use rules::{Example, Proof, RULES, built_in, is_answered_by, is_built_in, setup_files_for};
pub use statements::{Statement, statements_in};
pub use test_sites::{Outline, TestSite, groups_in, outline, tests_in};
