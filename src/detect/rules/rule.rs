//! What a rule is made of, and what it gives back.

use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::diagnosis::Cause;
use crate::model::{Edition, Severity};

pub struct Rule {
    pub id: &'static str,
    /// The severity of its findings, unless the config gives another.
    pub severity: Severity,
    /// The edition from which it is on by default. A rule that is often wrong has none, and is off.
    pub default_since: Option<Edition>,
    pub proof: Option<Proof>,
    pub example: Example,
    /// The rule is not run on a file that holds none of these, in any letter case.
    pub keywords: &'static [&'static str],
    pub(in crate::detect) check: for<'a> fn(&SourceFile<'a>, &Options) -> Vec<Hit<'a>>,
}

/// The experiment that would show a finding of a rule to be a real flake.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proof {
    /// The experiments for these causes, which a diagnosis then tries first.
    Causes(&'static [Cause]),
    /// Running the test with no way out of the machine, which is how every diagnosis starts.
    PrivateNetwork,
    /// Running the test before the others, as a hunt does. A diagnosis can only try it as a victim.
    AsPolluter,
}

/// The code that the manual shows for a rule. A test checks that the bad code is flagged and the better code is not.
pub struct Example {
    /// The name of a file that the code could be in.
    pub file: &'static str,
    pub bad: &'static str,
    pub better: &'static str,
}

/// What the config says to the rules.
pub struct Options {
    /// How many mock set-ups in one test are too many.
    pub mock_threshold: usize,
}

/// A place that a rule flags.
pub struct Hit<'a> {
    /// The code to underline. Its first line is the finding's line.
    pub node: Node<'a>,
    /// Other code that brings the finding into a diff when it is added.
    pub related: Vec<Node<'a>>,
    /// Whether it is a borderline case, which is ranked no higher than low.
    pub is_minor: bool,
    /// The edition in which the rule learnt this form. A released rule must mark each form that it learns later.
    pub edition: Edition,
}

impl<'a> Hit<'a> {
    pub fn at(node: Node<'a>) -> Self {
        Self { node, related: Vec::new(), is_minor: false, edition: Edition::FIRST }
    }

    /// Flags a call, which a change to any of its arguments brings into a diff.
    pub fn at_call(call: &Call<'a>) -> Self {
        // The callback in `createServer(() => { … }).listen(80)` is no part of the finding, or of its fingerprint.
        let follows_callback =
            call.receiver().is_some_and(|receiver| receiver.find_all(Role::Function).next().is_some());
        let node = if follows_callback { call.name_node() } else { call.node };
        Self {
            related: call.node.arguments().filter(|argument| !argument.is(Role::Function)).collect(),
            ..Self::at(node)
        }
    }
}
