//! What the syntax of a file means: what its names refer to, what it calls, and where its tests are.

mod arguments;
mod bindings;
mod calls;
mod imports;
mod known_names;
mod names;
mod pattern;
mod scopes;

pub use arguments::Argument;
pub use calls::{Call, Calls};
pub use imports::Imports;
pub use known_names::KnownNames;
pub use names::Names;
pub use pattern::{Patterns, matches_any};
pub use scopes::{Scope, ScopeKind, Scopes};
