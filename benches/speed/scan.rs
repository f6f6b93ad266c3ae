//! How long `scan` takes on real repositories, beside parsing the same files and beside `git status`.

use crate::support::Repo;
use crate::{median, timed};
use std::fs;
use std::path::Path;

const FULL_SCAN_ROUNDS: usize = 3;
const ONE_FILE_ROUNDS: usize = 11;

struct TestFile {
    path: String,
    grammar: tree_sitter::Language,
    content: Vec<u8>,
}

pub fn run() {
    let sources = std::env::var("FLAKELAB_BENCH_REPOS")
        .expect("set FLAKELAB_BENCH_REPOS to the paths of large clones, with : between them");
    let columns = [
        "Repository",
        "Test files",
        "Parsing, CPU",
        "`scan --all`, CPU",
        "Ratio",
        "Ten times the files",
        "`git status`",
        "One-file `scan`",
    ];
    println!("| {} |", columns.join(" | "));
    println!("|{}", " --- |".repeat(columns.len()));
    for source in sources.split(':') {
        print_row(Path::new(source));
    }
}

fn print_row(source: &Path) {
    let whole = committed_copy_of(source);
    let files = test_files(&whole);

    // The parser and the scan get exactly the same files, and take turns so that both meet the same load.
    let only_tests = repo_with_copies(&files, 1);
    let mut parsing = Vec::new();
    let mut scanning = Vec::new();
    for _ in 0..FULL_SCAN_ROUNDS {
        parsing.push(cpu_seconds_to_parse(&files));
        scanning.push(cpu_seconds_to_scan(&only_tests));
    }
    let parsing = median(parsing);
    let scanning = median(scanning);
    let scanning_tenfold = cpu_seconds_to_scan(&repo_with_copies(&files, 10));

    edit_file_of_median_size(&whole, &files);
    let mut status_millis = Vec::new();
    let mut one_file_millis = Vec::new();
    for _ in 0..ONE_FILE_ROUNDS {
        status_millis.push(timed(|| drop(whole.git(&["status"]))).as_secs_f64() * 1e3);
        one_file_millis.push(timed(|| drop(whole.run(&["scan"]))).as_secs_f64() * 1e3);
    }

    println!(
        "| {} | {} | {parsing:.2} s | {scanning:.2} s | {:.2}x | {:.1}x | {:.0} ms | {:.0} ms |",
        source.file_name().unwrap().display(),
        files.len(),
        scanning / parsing,
        scanning_tenfold / scanning,
        median(status_millis),
        median(one_file_millis),
    );
}

fn committed_copy_of(source: &Path) -> Repo {
    let repo = Repo::new();
    for file in ignore::Walk::new(source).flatten().filter(|entry| entry.path().is_file()) {
        let path = file.path().strip_prefix(source).unwrap();
        repo.write(path.to_str().unwrap(), fs::read(file.path()).unwrap());
    }
    repo.commit();
    repo
}

fn test_files(repo: &Repo) -> Vec<TestFile> {
    let mut files = Vec::new();
    for path in repo.git(&["ls-files"]).lines() {
        if let Some(grammar) = grammar_if_test(path)
            && let Ok(content) = fs::read(repo.root.join(path))
        {
            files.push(TestFile { path: path.to_owned(), grammar, content });
        }
    }
    files
}

/// The grammar for a test file in one of the four languages that are measured.
fn grammar_if_test(path: &str) -> Option<tree_sitter::Language> {
    let name = path.rsplit('/').next()?;
    let grammar = match name.rsplit('.').next()? {
        "go" if name.ends_with("_test.go") => tree_sitter_go::LANGUAGE,
        "py" if name.starts_with("test_") => tree_sitter_python::LANGUAGE,
        "ts" if name.contains(".test.") || name.contains(".spec.") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "java" if path.contains("src/test/") => tree_sitter_java::LANGUAGE,
        _ => return None,
    };
    Some(grammar.into())
}

fn repo_with_copies(files: &[TestFile], copies: usize) -> Repo {
    let repo = Repo::new();
    for copy in 0..copies {
        for file in files {
            repo.write(&format!("copy{copy}/{}", file.path), &file.content);
        }
    }
    repo.git(&["add", "-A"]);
    repo
}

/// Appends a comment with a rule's keyword in it, so that a scan has to parse the file.
fn edit_file_of_median_size(repo: &Repo, files: &[TestFile]) {
    let mut by_size: Vec<&TestFile> = files.iter().collect();
    by_size.sort_by_key(|file| file.content.len());
    let file = by_size[by_size.len() / 2];
    let comment = if file.path.ends_with(".py") { "# sleep\n" } else { "// sleep\n" };
    repo.write(&file.path, [&file.content, comment.as_bytes()].concat());
}

fn cpu_seconds_to_parse(files: &[TestFile]) -> f64 {
    let mut parser = tree_sitter::Parser::new();
    let before = cpu_seconds_used(libc::RUSAGE_SELF);
    for file in files {
        parser.set_language(&file.grammar).unwrap();
        std::hint::black_box(parser.parse(&file.content, None));
    }
    cpu_seconds_used(libc::RUSAGE_SELF) - before
}

fn cpu_seconds_to_scan(repo: &Repo) -> f64 {
    let before = cpu_seconds_used(libc::RUSAGE_CHILDREN);
    assert_eq!(repo.run(&["scan", "--all", "--format=json"]).code, 0);
    cpu_seconds_used(libc::RUSAGE_CHILDREN) - before
}

/// The user and system time so far, of this process or of the children that it has waited for.
fn cpu_seconds_used(who: libc::c_int) -> f64 {
    // SAFETY: `rusage` is plain integers, and the pointer is to a live local.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}
