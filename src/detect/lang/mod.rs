//! The languages that flakelab parses, one file each.
//!
//! To add a language, implement [`Language`] in a new file and add it to [`LANGUAGES`]. The rules then work on it.

mod csharp;
mod go;
mod java;
mod javascript;
mod jvm;
mod kotlin;
mod language;
mod paths;
mod php;
mod python;
mod rspec_style;
mod ruby;
mod rust;

pub use language::{Language, TestCode};
pub use paths::file_stem;

pub const LANGUAGES: &[&dyn Language] = &[
    &go::Go,
    &python::Python,
    &javascript::Dialect::JavaScript,
    &javascript::Dialect::TypeScript,
    &javascript::Dialect::Tsx,
    &rust::Rust,
    &java::Java,
    &kotlin::Kotlin,
    &csharp::CSharp,
    &php::Php,
    &ruby::Ruby,
];

/// The language of a file, going by its extension.
pub fn of(path: &str) -> Option<&'static dyn Language> {
    let (_, extension) = path.rsplit_once('.')?;
    LANGUAGES.iter().copied().find(|language| language.extensions().contains(&extension))
}

/// Whether a path names a file in one of the languages.
pub fn is_source(path: &str) -> bool {
    of(path).is_some()
}
