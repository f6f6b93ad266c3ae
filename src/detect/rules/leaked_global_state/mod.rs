//! Flags state of the whole process that a test changes and never puts back.

mod entries;
mod isolation;
mod objects;
mod settings;

use super::rule::{Example, Hit, Options, Proof, Rule};
use crate::detect::semantics::Scope;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::{Edition, Severity};

pub const RULE: Rule = Rule {
    id: "leaked-global-state",
    severity: Severity::Low,
    default_since: Some(Edition::SECOND),
    proof: Some(Proof::AsPolluter),
    example: Example {
        file: "test_region.py",
        bad: "def test_north():\n    os.environ[\"REGION\"] = \"north\"\n    assert region() == \"north\"",
        better: concat!(
            "def test_north(monkeypatch):\n",
            "    monkeypatch.setenv(\"REGION\", \"north\")\n",
            "    assert region() == \"north\"",
        ),
    },
    keywords: &[
        "setenv",
        "environ",
        "setproperty",
        "set_var",
        "process.env",
        "putenv",
        "env[",
        "env.",
        "chdir",
        "current_dir",
        "currentdirectory",
        "setdefault",
        "setout(",
        "seterr",
        "setin(",
        "setlocale",
        "timezone_set",
        "setrecursionlimit",
        "logging.disable",
        "] = ",
        ".now = ",
        ".random = ",
        "settings.",
        "config.",
    ],
    check,
};

/// Words, in lower case, in the names of context managers and blocks that undo what is done inside them.
const SCOPING_WORDS: &[&str] = &["env", "patch", "restor", "isolat", "preserv"];

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let mut hits = entries::leaks_in(file);
    hits.extend(settings::leaks_in(file));
    hits.extend(objects::leaks_in(file));
    hits.retain(|hit| !is_under_restorer(file, hit.node) && !isolation::may_cover(file, hit.node));
    hits
}

/// Whether a `with`, a block, an annotation or a JUnit rule of the project's own is named for putting things back.
fn is_under_restorer<'a>(file: &SourceFile<'a>, write: Node<'a>) -> bool {
    let opens_scope = |around: Node<'a>| match around.kind() {
        "with_statement" => around.first_child(),
        "call" => file.calls.at(around).filter(|_| file.scopes.at(around).is_none()).map(|call| call.name_node()),
        _ => None,
    };
    let is_own_declaration = |node: &Node| node.is(Role::Annotation) || node.kind() == "field_declaration";
    let groups = file.scopes.around(write).map(|scope| scope.node);
    let mut declarations = groups.flat_map(Node::subtree).filter(is_own_declaration);
    write.ancestors().filter_map(opens_scope).any(|opening| opening.mentions_any(SCOPING_WORDS))
        || declarations.any(|declaration| declaration.mentions_any(&["restore", "isolat"]))
}

/// Whether a file that sets up the whole suite puts back what a line of code changes.
pub fn is_restored_by(code: &str, setup: &str) -> bool {
    if isolation::has_automatic_fixture(setup) {
        return true;
    }
    if code.contains("chdir") {
        return setup.contains("chdir");
    }
    let key = code.split(['"', '\'']).nth(1).filter(|key| !key.is_empty());
    entries::restores_everything(setup) || key.is_some_and(|key| setup.contains(key))
}

fn is_in_cleanup<'a>(file: &SourceFile<'a>, test: &Scope<'a>, node: Node<'a>) -> bool {
    node.ancestors_inside(test.node).any(|ancestor| {
        ["defer", "finally", "ensure"].iter().any(|keyword| ancestor.kind().contains(keyword))
            || file.calls.at(ancestor).is_some_and(|call| call.name().contains("Cleanup"))
    })
}
