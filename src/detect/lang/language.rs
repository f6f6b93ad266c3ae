//! What the detector has to know about a language.

use crate::detect::semantics::{Call, Calls, Imports, KnownNames, Names, Scope, Scopes};
use crate::detect::syntax::{Grammar, Node, Tree};
use std::borrow::Cow;

/// How much of a file is test code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestCode {
    None,
    Whole,
    /// Only the parts that the file marks as tests, as Rust does with `#[cfg(test)]`.
    MarkedParts,
}

impl TestCode {
    pub fn whole_if(is_test_file: bool) -> Self {
        if is_test_file { Self::Whole } else { Self::None }
    }

    /// Whether tests would have to be marked, and the text plainly marks none. That spares parsing it.
    pub fn is_ruled_out_by(self, text: &str) -> bool {
        self == Self::MarkedParts && !text.contains("test")
    }
}

/// Every language has the methods without a body. The others suit most languages as they are.
pub trait Language {
    /// The extensions of its files, without the dot.
    fn extensions(&self) -> &'static [&'static str];

    fn grammar(&self) -> &'static Grammar;

    fn known_names(&self) -> &'static KnownNames;

    /// What starts a comment that runs to the end of the line.
    fn line_comment(&self) -> &'static str;

    /// How much of a file is test code, going by its path.
    fn test_code(&self, path: &str) -> TestCode;

    /// Adds the names that a node imports, if it is an import. It is called for every node of a file.
    fn read_import(&self, node: Node, imports: &mut Imports);

    /// The test, group or hook that a node defines, if it defines one. It is called for every node of a file.
    fn scope<'a>(&self, names: &Names<'a>, node: Node<'a>) -> Option<Scope<'a>>;

    /// The names under which a test or a group runs. There are several if a helper declares it for several groups.
    fn full_names<'a>(&self, scopes: &Scopes<'a>, scope: &Scope<'a>) -> Vec<String> {
        vec![scopes.full_name(scope)]
    }

    /// What stands between the names in a test's ID.
    fn name_separator(&self) -> &'static str {
        "::"
    }

    /// Rewrites the text before it is parsed. Every byte must keep its offset.
    fn text_to_parse<'t>(&self, text: &'t str) -> Cow<'t, str> {
        Cow::Borrowed(text)
    }

    /// Whether a node is in a part of the file that is marked as a test. See [`TestCode::MarkedParts`].
    fn is_marked_as_test(&self, _node: Node) -> bool {
        false
    }

    /// If a call is a sleep, the expression that says how long it waits.
    fn sleep_length<'a>(&self, _names: &Names<'a>, _calls: &Calls<'a>, call: &Call<'a>) -> Option<Node<'a>> {
        known_sleep_length(self.known_names(), call)
    }

    /// Whether an `if` fails the test when its condition holds. A language without assertions checks things so.
    fn fails_test<'a>(&self, _calls: &Calls<'a>, _if_statement: Node<'a>) -> bool {
        false
    }

    /// Whether a scope looks like a test, but is only ever compiled.
    fn is_never_run(&self, _scope: &Scope) -> bool {
        false
    }

    /// Whether a bare number that is a length of time is in seconds. If not, it is in milliseconds.
    fn counts_in_seconds(&self) -> bool {
        false
    }

    /// Whether its usual runners may give one file a process of its own, as they do for each class, package or program.
    fn may_run_file_alone(&self) -> bool {
        false
    }

    /// Whether it is JavaScript or TypeScript, whose browser tests and type tests some rules know about.
    fn is_javascript(&self) -> bool {
        false
    }
}

impl dyn Language {
    pub fn parse<'a>(&self, text: &'a str) -> Option<Tree<'a>> {
        let parsed = self.grammar().parse(&self.text_to_parse(text))?;
        Some(Tree::flatten(text, self.grammar(), &parsed))
    }
}

/// The first argument of a call that is among the language's known sleeps.
pub fn known_sleep_length<'a>(known: &KnownNames, call: &Call<'a>) -> Option<Node<'a>> {
    call.node.first_argument().filter(|_| call.matches(known.sleeps))
}
