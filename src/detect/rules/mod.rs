//! One file per rule. What each says to people is in the message catalogs.

mod brittle_selector;
mod hard_sleep;
mod over_mock;
mod time_dependency;
mod unseeded_random;

use super::tree::Node;
use super::unit::Unit;
use crate::model::Severity;

pub struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    /// A file that holds none of these, in any letter case, cannot have a finding.
    pub tokens: &'static [&'static str],
    pub(super) check: for<'a> fn(&Unit<'a>, &Options) -> Vec<Hit<'a>>,
}

pub const RULES: &[Rule] =
    &[hard_sleep::RULE, unseeded_random::RULE, brittle_selector::RULE, over_mock::RULE, time_dependency::RULE];

pub struct Options {
    pub mock_threshold: usize,
}

pub(super) struct Hit<'a> {
    /// What to underline. Its first line is the finding's.
    pub node: Node<'a>,
    /// Further code that, when added, brings the finding into a diff.
    pub causes: Vec<Node<'a>>,
    /// A grey case, ranked no higher than low.
    pub minor: bool,
}

impl<'a> From<Node<'a>> for Hit<'a> {
    fn from(node: Node<'a>) -> Self {
        Self { node, causes: Vec::new(), minor: false }
    }
}
