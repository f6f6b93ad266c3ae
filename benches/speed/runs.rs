use crate::support::Repo;
use crate::{median, timed};

const TESTS: usize = 5000;
const FILES: usize = 50;

fn row(name: &str, repo: &Repo, bare: &[&str]) {
    repo.write(".gitignore", "target\nCargo.lock\n__pycache__\n").commit();
    let theirs = || assert!(repo.program(bare[0]).args(&bare[1..]).output().unwrap().status.success());
    let ours = || {
        let done = repo.run(&["run"]);
        assert!(done.code == 0 && done.stdout.contains(&format!("{TESTS} passed")), "{done:?}");
    };
    let (theirs, ours): (Vec<f64>, Vec<f64>) =
        (0..=5).map(|_| (timed(theirs).as_secs_f64(), timed(ours).as_secs_f64())).skip(1).unzip();
    let (theirs, ours) = (median(theirs), median(ours));
    println!("| {name} | {theirs:.2} s | {ours:.2} s | {:+.2} s | {:.2} s |", ours - theirs, theirs / 10.0 + 0.5);
}

fn tests(file: usize, test: fn(usize) -> String) -> String {
    (0..TESTS / FILES).map(|it| test(file * TESTS + it)).collect()
}

pub fn run() {
    println!("| 5,000 tests | Bare runner | `flakelab run` | Added | 10% + 0.5 s |\n| --- | --- | --- | --- | --- |");
    let (python, go, rust) = (Repo::new(), Repo::new(), Repo::new());
    for file in 0..FILES {
        python.write(&format!("test_{file}.py"), tests(file, |it| format!("def test_{it}():\n    assert {it} >= 0\n")));
        go.write(
            &format!("p{file}_test.go"),
            "package m\nimport \"testing\"\n".to_owned()
                + &tests(file, |it| format!("func Test{it}(t *testing.T) {{}}\n")),
        );
        rust.write(&format!("src/m{file}.rs"), tests(file, |it| format!("#[test]\nfn t{it}() {{}}\n")));
    }
    row("`pytest`", &python, &["pytest"]);
    row("`go test -count=1 ./...`", go.write("go.mod", "module m\ngo 1.21\n"), &["go", "test", "-count=1", "./..."]);
    rust.write("Cargo.toml", "[package]\nname = \"m\"\nedition = \"2021\"\n");
    row(
        "`cargo test`",
        rust.write("src/lib.rs", (0..FILES).map(|it| format!("mod m{it};\n")).collect::<String>()),
        &["cargo", "test"],
    );
}
