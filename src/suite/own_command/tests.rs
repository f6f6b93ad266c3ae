use super::makefile::Makefile;
use super::output::{Recipe, Signs};
use super::*;
use crate::sandbox::Exit;
use std::fs;
use std::path::Path;

/// What is unexplained after a command that printed `output`, when one test of this kind failed in one report.
fn gap_in(files: &[(&str, &str)], command: &str, output: &str, code: i32, kind: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let argv = shell_words::split(command).unwrap();
    let command = OwnCommand { argv, folder: folder.path().into(), ..OwnCommand::default() };
    let mut signs = Signs::default();
    output.lines().for_each(|line| signs.note(line));
    let failures = Failures { tests: 1, kinds: [kind.into()].into(), failed_reports: 1, all_reports: 1 };
    exit::unexplained(&command, Exit::Code(code), &signs, &failures)
}

#[test]
fn only_a_runners_own_code_for_failed_tests_is_explained() {
    for (command, code, kind, is_explained) in [
        ("pytest", 1, "py", true),
        ("pytest", 2, "py", false),
        ("pytest", 3, "py", false),
        ("bazel test //...", 3, "junit", true),
        ("bazel test //...", 1, "junit", false),
        ("./ci", 3, "bazel", true),
        ("docker run shop", 100, "rs", true),
        ("docker run shop", 137, "rs", false),
        ("ctest", 8, "junit", true),
        ("composer test", 2, "php", true),
        ("npx mocha", 2, "js", false),
        ("make test", 2, "py", false),
    ] {
        assert_eq!(gap_in(&[], command, "", code, kind).is_none(), is_explained, "{command} with {code}");
    }
}

#[test]
fn a_step_after_the_tests_is_doubted_unless_it_checks_nothing() {
    for (script, is_explained) in [
        ("pip install pytest && cd api && pytest", true),
        ("ruff check tests && pytest -k \"a; b\" # && lint", true),
        ("pytest && echo done && docker compose down", true),
        ("pytest || (docker logs db; exit 1)", true),
        ("pytest; code=$?; ./upload; exit $code", true),
        ("pytest && ruff check", false),
        ("pytest || true; mypy", false),
        ("pytest a && pytest b", false),
    ] {
        assert_eq!(gap_in(&[], &format!("sh -c '{script}'"), "", 1, "py").is_none(), is_explained, "{script}");
        let file = format!("#!/usr/bin/env bash\n{script}\n");
        assert_eq!(gap_in(&[("ci", &file)], "./ci", "", 1, "py").is_none(), is_explained, "{script} in a file");
    }
    let manifest = r#"{"scripts": {"test": "jest", "posttest": "eslint .", "unit": "tsc && jest"}}"#;
    assert!(gap_in(&[("package.json", manifest)], "npm test", "", 1, "js").unwrap().contains("eslint"));
    assert_eq!(gap_in(&[("package.json", manifest)], "npm run unit", "", 1, "js"), None);
}

#[test]
fn go_with_failfast_may_have_left_tests_out() {
    let gap = |command| gap_in(&[], command, "", 1, "go");
    assert!(gap("gotestsum -- -failfast ./...").unwrap().contains("-failfast"));
    assert_eq!(gap("gotestsum -- -failfast=false ./..."), None);

    let makefile = [("Makefile", "test:\n\tgotestsum -- -failfast ./...\n")];
    let output = "make: *** [Makefile:2: test] Error 1";
    assert!(gap_in(&makefile, "make test", output, 2, "go").unwrap().contains("-failfast"));
}

#[test]
fn a_complaint_outweighs_the_usual_code() {
    for line in [
        "FAIL Required test coverage of 100% not reached. Total coverage: 90.00%",
        r#"Jest: "global" coverage threshold for lines (100%) not met: 50%"#,
        "!!!!!!!! stopping after 1 failures !!!!!!!!",
        "[INFO] shop-web ........................................... SKIPPED",
    ] {
        assert!(gap_in(&[], "./ci", line, 1, "py").is_some_and(|gap| gap.ends_with(line)), "{line}");
    }
    assert_eq!(gap_in(&[], "./ci", "test_a.py::test_b SKIPPED\nE  ERROR: Coverage is a word", 1, "py"), None);
}

#[test]
fn make_is_understood_in_any_language_and_version() {
    let makefile = [("Makefile", "test:\n\t$(PYTEST)\nall: test\n\tmypy\n")];
    for output in ["make: *** [Makefile:2: test] Fehler 1", "make: *** [test] Error 1"] {
        assert_eq!(gap_in(&makefile, "make", output, 2, "py"), None, "{output}");
        assert!(gap_in(&makefile, "make all", output, 2, "py").unwrap().contains("before `mypy`"), "{output}");
    }
    assert!(gap_in(&makefile, "make", "make: *** [Makefile:2: test] Segmentation fault", 2, "py").is_some());
}

#[test]
fn tox_is_explained_if_only_environments_with_failed_tests_failed() {
    let ini = "[testenv]\ncommands =\n    pytest\n    cover-!fast: coverage report\n    - ./upload\ndeps = pytest\n";
    let gap = |output: &str, code| gap_in(&[("tox.ini", ini)], "tox", output, code, "py");
    assert_eq!(gap("  py: FAIL code 1 (0.2 seconds)", 1), None);
    assert_eq!(gap("  cover-fast: FAIL code 1 (0.2 seconds)\n  lint: OK (0.1 seconds)", 255), None);
    assert!(gap("  py: FAIL code 2 (0.2 seconds)", 255).is_some());
    assert!(gap("  py: FAIL code 1 (0.2 seconds)\n  lint: FAIL code 1 (0.1 seconds)", 255).is_some());
    assert!(gap("  py-cover: FAIL code 1 (0.2 seconds)", 1).unwrap().contains("coverage report"));

    let toml = [("tox.toml", "[env_run_base]\ncommands = [['pytest'], ['mypy', 'src']]")];
    assert!(gap_in(&toml, "tox", "  py: FAIL code 1 (0.2 seconds)", 1, "py").unwrap().contains("mypy src"));
}

#[test]
fn globs_go_as_in_a_shell_and_a_folder_stands_for_its_files() {
    let folder = tempfile::tempdir().unwrap();
    for file in ["a/out/1.xml", "a/b/out/2.xml", "a/out/3.log", "node_modules/out/4.xml", "[x]/5.xml"] {
        fs::create_dir_all(folder.path().join(file).parent().unwrap()).unwrap();
        fs::write(folder.path().join(file), "").unwrap();
    }
    std::os::unix::fs::symlink(folder.path().join("a/b"), folder.path().join("link")).unwrap();
    let absolute = format!("{}/a/*/*.xml", folder.path().display());
    for (path, expected) in [
        ("**/out/*.xml", "2 1"),
        ("*/out", "1 3 2"),
        ("link/**/*.{xml,trx}", "2"),
        ("[x]/5.xml", "5"),
        (&absolute, "1"),
        ("none/*", ""),
    ] {
        let files = paths::files_at(folder.path(), Path::new(path));
        let stems: Vec<_> = files.iter().map(|file| file.file_stem().unwrap().to_string_lossy()).collect();
        assert_eq!(stems.join(" "), expected, "{path}");
    }
}

#[test]
fn no_text_makes_a_reader_of_steps_panic() {
    let pieces = [
        "a",
        "b",
        ":",
        "\n",
        "\t",
        "\\\n",
        "=",
        ";",
        "$(a)",
        "ifdef ",
        "else",
        "endif",
        "é",
        "'",
        "#",
        "&&",
        "||",
        " ",
        "pytest",
        "[testenv]",
        "commands",
        "-",
    ];
    let mut random = fastrand::Rng::with_seed(12);
    for _ in 0..5000 {
        let text: String = (0..random.usize(..24)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let recipe = Recipe { level: 0, folder: None, file: None, line: Some(random.usize(..5)), target: "a".into() };
        let makefile = Makefile::parse(&text);
        if makefile.doubt(&recipe, "make -k b a").is_some() {
            assert!(makefile.failed_command(&recipe).is_some(), "{text:?}");
        }
        assert!(script::doubt(&text, 1).is_none() || text.contains("pytest"), "{text:?}");
        assert!(tox::in_ini(&text, "a").is_none() || text.contains("commands"), "{text:?}");
    }
}
