use super::*;
use serde_json::{Value, json};
use std::fs;

/// Each step of `npm test`, as its folder, its kind and its text. `packages` gives each folder's `package.json`.
fn followed(packages: Value) -> Vec<String> {
    let root = tempfile::tempdir().unwrap();
    for (folder, manifest) in packages.as_object().unwrap() {
        fs::create_dir_all(root.path().join(folder)).unwrap();
        fs::write(root.path().join(folder).join("package.json"), manifest.to_string()).unwrap();
    }
    let describe = |step: &Step| {
        let settings: String = step.context.settings.iter().map(|words| format!("{}; ", join(words))).collect();
        let action = match &step.action {
            Action::Tests(Invocation { tool, wrappers, program, arguments }) => {
                let arguments = arguments.iter().flat_map(|argument| argument.words.clone()).collect();
                format!("[{}] {}", tool.program, join(&[wrappers.clone(), program.clone(), arguments].concat()))
            }
            Action::CoverageCheck(text) => format!("[coverage] {text}"),
            Action::Other(text) => text.clone(),
        };
        format!("/{} {settings}{action}", step.context.folder.display())
    };
    steps(root.path(), Path::new(""), "test").iter().map(describe).collect()
}

fn of_scripts(scripts: Value) -> Vec<String> {
    followed(json!({".": {"scripts": scripts}}))
}

#[test]
fn calls_are_followed_only_to_tests() {
    let steps = of_scripts(json!({
        "pretest": "tsc",
        "test": "npm run -s lint && cross-env TZ=UTC yarn unit --ci && pnpm run e2e",
        "lint": "eslint --env jest .",
        "unit": "jest",
        "pree2e": "playwright install",
        "e2e": "c8 --100 playwright test | tee log",
        "posttest": "c8 check-coverage",
    }));
    let expected = [
        "/ tsc",
        "/ npm run -s lint",
        "/ export TZ=UTC; [jest] jest --ci",
        "/ playwright install",
        "/ [playwright] c8 --100 playwright test",
        "/ [coverage] c8 check-coverage",
    ];
    assert_eq!(steps, expected);
}

#[test]
fn task_lists_are_followed_in_order() {
    for test in ["run-s lint test:*", "npm-run-all -p lint 'test:*'", "concurrently 'npm run lint' npm:test:*"] {
        let steps =
            of_scripts(json!({"test": test, "lint": "xo", "test:b": "vitest -c b.js", "test:a": "node --test"}));
        assert_eq!(steps, ["/ npm run lint", "/ [vitest] vitest run -c b.js", "/ [node] node --test"], "{test}");
    }
}

#[test]
fn wrappers_stay_around_the_tests() {
    let steps = of_scripts(json!({"test": "nyc npm run unit -- --exit", "unit": "A=1 node_modules/.bin/_mocha"}));
    assert_eq!(steps, ["/ export A=1; [mocha] nyc node_modules/.bin/_mocha --exit"]);
    let steps = of_scripts(json!({"test": "node --experimental-vm-modules node_modules/jest/bin/jest.js"}));
    assert_eq!(steps, ["/ [jest] node --experimental-vm-modules node_modules/jest/bin/jest.js"]);
}

#[test]
fn workspaces_are_followed_under_each_package_manager() {
    let both = ["/packages/a [jest] jest", "/packages/b [mocha] mocha"];
    for (test, expected) in [
        ("npm test --workspaces --if-present", &both[..]),
        ("pnpm -r test", &both),
        ("yarn workspaces foreach -A run test", &both),
        ("lerna run test --stream", &both),
        ("(cd packages/a && npm test) && npm --prefix packages/b t", &both),
        ("npm run test -w packages/a", &both[..1]),
        ("yarn workspace @shop/b test", &both[1..]),
        ("pnpm --filter '@shop/*' --filter '!@shop/a' test", &both[1..]),
    ] {
        let steps = followed(json!({
            ".": {"workspaces": ["packages/*"], "scripts": {"test": test}},
            "packages/a": {"name": "@shop/a", "scripts": {"test": "jest"}},
            "packages/b": {"name": "@shop/b", "scripts": {"test": "mocha"}},
            "packages/c": {"name": "@shop/c"},
            "packages/c/fixture": {"scripts": {"test": "jest"}},
        }));
        assert_eq!(steps, expected, "{test}");
    }
}

#[test]
fn what_cannot_be_followed_is_left_as_it_is() {
    for test in [
        "npm test",
        "npm run missing",
        "npm run unit --unknown",
        "run-p --race serve unit",
        "nyc npm run both",
        "cd $DIR && jest",
        "cd .. && jest",
        "serve & jest",
        "jest --clearCache",
        "vitest bench",
    ] {
        let steps = of_scripts(json!({"test": test, "unit": "jest", "serve": "vite", "both": "jest && mocha"}));
        assert_eq!(steps, [format!("/ {test}")]);
    }
}

#[test]
fn an_option_keeps_its_value_and_takes_no_file() {
    let positionals = |text: &str| {
        let invocation = Invocation::read(&shell::commands(text)[0].words, &|word| word == "test").unwrap();
        invocation.positionals().map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(
        positionals("mocha -r ./setup.js --slow 50 --check-leaks unit --new test 'a/*.js'"),
        ["unit", "test", "a/*.js"]
    );
    assert_eq!(positionals("jest --roots a b/c --ci false src"), ["src"]);
    assert_eq!(positionals("node --experimental-loader ./x.mjs --test --experimental-vm-modules unit"), ["unit"]);
}
