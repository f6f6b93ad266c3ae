//! Flags state of the whole process that a test changes and never puts back.

mod entries;
mod objects;
mod settings;

use super::rule::{Example, Hit, Options, Proof, Rule};
use crate::detect::semantics::Scope;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::Node;
use crate::model::diagnosis::Cause;
use crate::model::{Edition, Severity};

pub const RULE: Rule = Rule {
    id: "leaked-global-state",
    severity: Severity::Low,
    default_since: Some(Edition::SECOND),
    proof: Some(Proof::Causes(&[Cause::Polluted])),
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

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let mut hits = entries::leaks_in(file);
    hits.extend(settings::leaks_in(file));
    hits.extend(objects::leaks_in(file));
    hits
}

/// Whether a file that sets up the whole suite puts back what a line of code changes.
pub fn is_restored_by(code: &str, setup: &str) -> bool {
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
