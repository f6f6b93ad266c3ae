//! What a test ran against. Only attempts on equal inputs can be compared.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

const DIGEST_LENGTH: usize = 32;
const CHANGED_PREFIX: &str = "changed-";

/// A digest of the code and of how it was run. The default is equal to no real inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Inputs(Arc<str>);

impl Inputs {
    /// The inputs of a tree, from the digests of its content and of the runner's settings.
    pub fn of_tree(content_digest: &str, runner_digest: &str) -> Self {
        let hash = blake3::hash(format!("{content_digest}\n{runner_digest}").as_bytes());
        Self(hash.to_hex()[..DIGEST_LENGTH].into())
    }

    /// Inputs that match no others, for attempts that were made while the tree was changing.
    pub fn changed_midway() -> Self {
        Self(format!("{CHANGED_PREFIX}{}", uuid::Uuid::new_v4().simple()).into())
    }

    /// Inputs under the name that a report or the history gives them, such as Bazel's action digest.
    pub fn named(name: &str) -> Self {
        Self(name.into())
    }

    /// Whether the tree held still. If it did not, even two attempts on these inputs cannot be compared.
    pub fn held_still(&self) -> bool {
        !self.0.starts_with(CHANGED_PREFIX)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_that_changed_midway_match_nothing() {
        assert_ne!(Inputs::changed_midway(), Inputs::changed_midway());
        assert!(!Inputs::changed_midway().held_still());
        assert!(Inputs::of_tree("tree", "runner").held_still());
    }

    #[test]
    fn both_the_tree_and_the_runner_count() {
        assert_eq!(Inputs::of_tree("a", "b"), Inputs::of_tree("a", "b"));
        assert_ne!(Inputs::of_tree("a", "b"), Inputs::of_tree("c", "b"));
        assert_ne!(Inputs::of_tree("a", "b"), Inputs::of_tree("a", "c"));
    }
}
