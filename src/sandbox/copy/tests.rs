use super::*;
use tempfile::TempDir;

const INPUTS: [&str; 2] = ["src/a", "src/b"];

/// A tree with two inputs, an ignored file, a small ignored folder and a large one, and a copy of it.
struct Fixture {
    source: TempDir,
    destination: TempDir,
    copy: TreeCopy,
}

impl Fixture {
    fn new() -> Self {
        let source = TempDir::new().unwrap();
        for path in ["src/a", "src/b", ".env", "var/data"] {
            write(source.path(), path, "original");
        }
        for number in 0..300 {
            write(source.path(), &format!("deps/{number}"), "original");
        }
        let inputs = INPUTS.map(String::from);
        let plan = CopyPlan::make(source.path(), &inputs, Budget::for_attempts(&inputs)).unwrap();
        let destination = TempDir::new().unwrap();
        let copy = TreeCopy::make(plan, destination.path(), Links::Symbolic).unwrap();
        Self { source, destination, copy }
    }

    fn changes(&mut self) -> Vec<String> {
        let mut side_effects = SideEffects::default();
        self.copy.find_changes();
        self.copy.add_changes_to(&mut side_effects);
        let relative = side_effects.files.iter().map(|file| file.strip_prefix(self.source.path()).unwrap());
        relative.map(|file| file.display().to_string()).collect()
    }
}

fn write(root: &Path, path: &str, text: &str) {
    let file = root.join(path);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

fn read(root: &Path, path: &str) -> String {
    fs::read_to_string(root.join(path)).unwrap()
}

#[test]
fn only_a_large_ignored_folder_is_linked() {
    let mut fixture = Fixture::new();
    assert_eq!(fixture.copy.uncopied(), [Path::new("deps")]);
    assert!(fixture.destination.path().join("deps").is_symlink());
    assert!(fixture.changes().is_empty());
}

#[test]
fn restoring_undoes_a_job_and_never_touches_the_source() {
    let mut fixture = Fixture::new();
    let root = fixture.destination.path().to_owned();
    write(&root, "src/a", "changed");
    write(&root, "var/data", "changed");
    fs::remove_file(root.join("src/b")).unwrap();
    fs::remove_file(root.join("deps")).unwrap();
    write(&root, "deps/0", "fake");
    assert_eq!(fixture.changes(), ["deps", "deps/0", "src/a", "src/b", "var/data"]);

    fixture.copy.restore().unwrap();

    assert!(fixture.changes().is_empty());
    for path in ["src/a", "src/b", "var/data", "deps/0"] {
        assert_eq!(read(&root, path), "original");
        assert_eq!(read(fixture.source.path(), path), "original");
    }
}

#[test]
fn refreshing_takes_in_what_a_hook_did_to_ignored_files() {
    let mut fixture = Fixture::new();
    write(fixture.source.path(), ".env", "from the hook");
    write(fixture.source.path(), "made/file", "from the hook");
    fs::remove_dir_all(fixture.source.path().join("var")).unwrap();

    fixture.copy.refresh().unwrap();

    assert_eq!(read(fixture.destination.path(), ".env"), "from the hook");
    assert_eq!(read(fixture.destination.path(), "made/file"), "from the hook");
    assert!(!fixture.destination.path().join("var").exists());
    assert!(fixture.changes().is_empty());
}

#[test]
fn a_folder_that_outgrows_the_budget_becomes_a_link_and_loses_nothing() {
    let mut fixture = Fixture::new();
    for number in 0..300 {
        write(fixture.source.path(), &format!("var/{number}"), "from the hook");
    }

    fixture.copy.refresh().unwrap();

    assert!(fixture.destination.path().join("var").is_symlink());
    assert_eq!(read(fixture.source.path(), "var/data"), "original");
    assert!(fixture.changes().is_empty());
}
