use super::*;
use std::fs;

/// The graph of a repository with these paths and texts.
fn graph_of(files: &[(&str, &str)]) -> Graph {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let paths: Vec<String> = files.iter().map(|&(path, _)| path.to_owned()).collect();
    graph(folder.path(), &paths)
}

fn users_of(graph: &Graph, used: Node) -> Vec<String> {
    let dependents = graph.dependents(&used);
    dependents.into_iter().filter(|(_, way)| *way != Use::Itself).map(|(file, _)| file.to_owned()).collect()
}

#[test]
fn a_crate_is_used_however_its_manifest_spells_the_dependency() {
    let workspace = "[workspace.dependencies.coins]\npath = 'money'\npackage = 'money'\n";
    let graph = graph_of(&[
        ("Cargo.toml", workspace),
        ("money/Cargo.toml", "package = { version = '1.0.0', name = 'money' }\n"),
        ("money/src/lib.rs", ""),
        ("inherits/Cargo.toml", "[dependencies]\ncoins.workspace = true\n"),
        ("inherits/src/lib.rs", ""),
        ("renames/Cargo.toml", "[target.'cfg(unix)'.dev-dependencies]\ncash = { package = 'money' }\n"),
        ("renames/src/lib.rs", ""),
        ("patches/Cargo.toml", "[patch.crates-io]\nmoney = { path = '../money' }\n"),
        ("patches/src/lib.rs", ""),
        ("mentions/Cargo.toml", "# money = '1'\n[package]\nname = 'mentions'\ndescription = 'saves money'\n"),
        ("mentions/src/lib.rs", ""),
    ]);
    let users = users_of(&graph, Node::file("money/src/lib.rs"));
    assert_eq!(users, ["inherits/src/lib.rs", "patches/src/lib.rs", "renames/src/lib.rs"]);
}

#[test]
fn python_imports_are_followed_to_the_nearest_file() {
    let graph = graph_of(&[
        ("shop/tax.py", ""),
        ("shop/cart/total.py", "from ..tax import *\n"),
        ("tests/test_total.py", "from shop.cart import (\n  total,  # the sum\n)\n"),
        ("tests/test_plugins.py", "importlib.import_module(name)\n"),
    ]);
    let tax = Node::file("shop/tax.py");
    let dependents = graph.dependents(&tax);
    assert_eq!(dependents["shop/cart/total.py"], Use::Direct);
    assert_eq!(dependents["tests/test_total.py"], Use::Through("shop/cart/total.py"));
    assert_eq!(users_of(&graph, Node::AnyPython), ["tests/test_plugins.py"]);
}

#[test]
fn only_an_alias_that_leads_nowhere_is_an_unknown_import() {
    let graph = graph_of(&[
        ("package.json", r#"{"dependencies": {"left-pad": "1"}}"#),
        ("src/cart/index.ts", ""),
        ("known.test.ts", "import '@/cart'; import 'left-pad'; import 'fs/promises'; mock('absent');"),
        ("unknown.test.ts", "import basket from '$basket';"),
    ]);
    assert_eq!(users_of(&graph, Node::file("src/cart/index.ts")), ["known.test.ts"]);
    assert_eq!(users_of(&graph, Node::AnyScript), ["unknown.test.ts"]);
}

#[test]
fn a_go_packages_tests_do_not_reach_its_importers() {
    let graph = graph_of(&[
        ("go.mod", "module example.com/shop\n"),
        ("tax/tax.go", "package tax\n"),
        ("tax/tax_test.go", "package tax\n"),
        ("cart/cart_test.go", "package cart\nimport \"example.com/shop/tax\"\n"),
    ]);
    assert_eq!(users_of(&graph, Node::file("tax/tax.go")), ["cart/cart_test.go", "tax/tax_test.go"]);
    assert!(users_of(&graph, Node::file("tax/tax_test.go")).is_empty());
}

#[test]
fn any_text_in_any_language_gives_a_graph() {
    let pieces = ["from ", "import ", "require(", "'", "\"", ".", "..", "/", "é", "a", "\n", "(", ")", "@", "[", "="];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..50 {
        let text: String = (0..random.usize(..40)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let paths = ["a.py", "p/a.ts", "p/a.go", "p/a.rs", "src/test/a.java", "p/Cargo.toml", "go.mod", "package.json"];
        let graph = graph_of(&paths.map(|path| (path, text.as_str())));
        assert_eq!(graph.dependents(&Node::file("a.py"))["a.py"], Use::Itself, "{text}");
    }
}
