//! Which tests `run --select` chooses.

use super::{Mood, run};
use crate::support::Repo;

struct Change {
    path: &'static str,
    /// What [`selected`] returns once the file has changed.
    selects: &'static str,
}

const CHANGES: &[Change] = &[
    Change { path: "py/src/shop/tax.py", selects: "py/tests/test_cart.py" },
    Change { path: "py/tests/other/conftest.py", selects: "py/tests/other/test_other.py" },
    Change { path: "go/tax/tax.go", selects: "go/api/api_test.go" },
    Change { path: "js/lib/tax/index.ts", selects: "js/cart.test.ts js/mapped.test.ts js/sought.test.ts" },
    Change { path: "rs/tax/src/lib.rs", selects: "rs/cart/tests/a.rs rs/cart/tests/b.rs" },
    Change { path: "rs/cart/tests/b.rs", selects: "rs/cart/tests/b.rs" },
    Change { path: "schema.sql", selects: "go/far/far_test.go" },
    Change { path: "README.md", selects: "" },
    Change {
        path: "data.bin",
        selects: "[\"Everything ran, because data.bin changed, and no import or `covers` entry leads from it to a test.\"]",
    },
];

fn add_python_project(repo: &Repo) {
    repo.write("py/src/shop/tax.py", "");
    repo.write("py/src/shop/cart.py", "from . import (\n  rate,  # (net)\n  tax,\n)");
    repo.write("py/tests/test_cart.py", "from shop import cart\ndef test_it(): pass");
    repo.write("py/tests/other/conftest.py", "");
    repo.write("py/tests/other/test_other.py", "def test_it(): pass");
}

fn add_go_project(repo: &Repo) {
    let test_importing = |import: &str| format!("package p\nimport _ \"{import}\"\nfunc TestIt(t *testing.T) {{}}\n");
    repo.write("go/go.mod", "module example.com/m");
    repo.write("go/tax/tax.go", "package tax");
    repo.write("go/cart/cart.go", "package cart\nimport \"example.com/m/tax\"");
    repo.write("go/api/api_test.go", test_importing("example.com/m/cart"));
    repo.write("go/far/far_test.go", test_importing("os"));
}

fn add_javascript_project(repo: &Repo) {
    repo.write("js/package.json", r#"{"scripts": {"test": "jest"}}"#);
    repo.write("js/lib/tax/index.ts", "");
    repo.write("js/cart.test.ts", "import tax from './lib/tax';");
    repo.write("js/far.test.ts", "import fs from 'fs';");
    repo.write("js/mapped.test.ts", "require('money');");
    repo.write("js/sought.test.ts", "require(`./lib/${name}`);");
}

fn add_rust_project(repo: &Repo) {
    repo.write("rs/tax/Cargo.toml", "[package]\nname = \"tax\"\n[dependencies]\n");
    repo.write("rs/tax/src/lib.rs", "");
    repo.write("rs/cart/Cargo.toml", "[package]\nname = \"cart\"\n[dependencies]\ntax.workspace = true");
    repo.write("rs/cart/tests/a.rs", "#[test]\nfn it() {}");
    repo.write("rs/cart/tests/b.rs", "#[test]\nfn it() {}");
}

/// Projects in four languages, and some files that nothing imports.
fn monorepo() -> Repo {
    let repo = Repo::new();
    add_python_project(&repo);
    add_go_project(&repo);
    add_javascript_project(&repo);
    add_rust_project(&repo);
    for path in ["schema.sql", "README.md", "data.bin"] {
        repo.write(path, "");
    }
    let config = "covers:\n  '*.sql': [go/far]\n  '*.md': []\n  REQ-7: ['py/tests/test_cart.py::test_it']\n";
    repo.write(".flakelab/config.yml", config).commit();
    repo
}

/// What a dry run selects, with spaces between. If it would run everything, this is its notes instead.
fn selected(repo: &Repo, selector: &str) -> String {
    let answer = repo.json(&["run", "--dry-run", "--select", selector]);
    let Some(selection) = answer["selected"].as_object() else {
        return answer["notes"].to_string();
    };
    let names: Vec<&str> = selection.keys().map(String::as_str).collect();
    names.join(" ")
}

#[test]
fn selection_follows_imports_and_otherwise_runs_everything() {
    let repo = monorepo();
    repo.git(&["switch", "-qc", "topic"]);
    for change in CHANGES {
        repo.write(change.path, repo.read(change.path) + "\n").commit();
        assert_eq!(selected(&repo, "changed"), change.selects, "{}", change.path);
        repo.git(&["reset", "-q", "--hard", "main"]);
    }

    repo.git(&["switch", "-q", "main"]);
    assert!(selected(&repo, "changed").contains("this is main itself"));

    repo.git(&["switch", "-q", "topic"]);
    assert_eq!(selected(&repo, "covers:REQ-7"), "py/tests/test_cart.py::test_it");
    assert!(selected(&repo, "covers:REQ-8").contains("has no key"));

    let unchanged = run(&repo, Mood::Passing, &["--select", "changed"]);
    assert_eq!(unchanged["gate"], "green");
    assert_eq!(unchanged["nothing_to_do"], true);
}
