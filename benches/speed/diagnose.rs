use crate::support::{Done, Repo};
use crate::{median, timed};

/// Both tools get the same 1,000 tests, with the victim last, and must name the same polluter.
pub fn run() {
    println!("| The polluter is | detect-test-pollution | `flakelab diagnose` | Ratio |\n| --- | --- | --- | --- |");
    for (name, files) in [("In another of 50 files", 50), ("In the same file", 1)] {
        let repo = Repo::new();
        let test = |number: usize| match number {
            617 => "def test_pollutes():\n    state.LIMIT = 99\n".into(),
            999 => "def test_victim():\n    assert state.LIMIT == 10\n".into(),
            _ => format!("def test_{number}():\n    assert {number} >= 0\n"),
        };
        for (file, numbers) in Vec::from_iter(0..1000).chunks(1000 / files).enumerate() {
            repo.write(
                &format!("tests/test_{file:02}.py"),
                "import state\n".to_owned() + &numbers.iter().map(|&it| test(it)).collect::<String>(),
            );
        }
        repo.write("tests/state.py", "LIMIT = 10\n").write(".gitignore", "__pycache__\n").commit();
        let victim = format!("tests/test_{:02}.py::test_victim", files - 1);
        let names_it = |done: Done| assert!(done.stdout.contains("::test_pollutes"), "{done:?}");
        let theirs = || {
            names_it(
                repo.program("detect-test-pollution")
                    .args(["--failing-test", &victim, "--tests", "tests"])
                    .output()
                    .unwrap()
                    .into(),
            )
        };
        let ours = || names_it(repo.run(&["diagnose", &victim]));
        let (theirs, ours): (Vec<f64>, Vec<f64>) =
            (0..=5).map(|_| (timed(theirs).as_secs_f64(), timed(ours).as_secs_f64())).skip(1).unzip();
        let (theirs, ours) = (median(theirs), median(ours));
        println!("| {name} | {theirs:.1} s | {ours:.1} s | {:.2}x |", ours / theirs);
    }
}
