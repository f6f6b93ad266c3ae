use crate::support::Repo;
use crate::{median, timed};
use std::path::Path;

fn grammar(path: &str) -> Option<tree_sitter::Language> {
    let name = path.rsplit('/').next()?;
    Some(match name.rsplit('.').next()? {
        "go" if name.ends_with("_test.go") => tree_sitter_go::LANGUAGE.into(),
        "py" if name.starts_with("test_") => tree_sitter_python::LANGUAGE.into(),
        "ts" if name.contains(".test.") || name.contains(".spec.") => {
            tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()
        }
        "java" if path.contains("src/test/") => tree_sitter_java::LANGUAGE.into(),
        _ => return None,
    })
}

/// User and system seconds that `work` adds to this process, or to the children that it waits for.
fn cpu(who: libc::c_int, work: impl FnOnce()) -> f64 {
    let used = || {
        // SAFETY: `rusage` is plain integers, and the pointer is to a live local.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(who, &mut usage);
            usage
        };
        [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum::<f64>()
    };
    let before = used();
    work();
    used() - before
}

pub fn run() {
    let sources = std::env::var("FLAKELAB_BENCH_REPOS")
        .expect("set FLAKELAB_BENCH_REPOS to the paths of large clones, with : between them");
    println!(
        "| Repository | Test files | Parsing, CPU | `scan --all`, CPU | Ratio | Ten times the files | `git status` | One-file `scan` |"
    );
    println!("|{}", " --- |".repeat(8));
    sources.split(':').for_each(|source| measure(Path::new(source)));
}

fn measure(source: &Path) {
    let whole = Repo::new();
    for file in ignore::Walk::new(source).flatten().filter(|entry| entry.path().is_file()) {
        whole.write(file.path().strip_prefix(source).unwrap().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    whole.commit();
    let listing = whole.git(&["ls-files"]);
    let files: Vec<_> = listing
        .lines()
        .filter_map(|path| Some((path, grammar(path)?, std::fs::read(whole.root.join(path)).ok()?)))
        .collect();

    // Both sides get exactly the same files.
    let copies = |count| {
        let repo = Repo::new();
        (0..count).for_each(|copy| {
            files.iter().for_each(|(path, _, bytes)| _ = repo.write(&format!("copy{copy}/{path}"), bytes))
        });
        repo.git(&["add", "-A"]);
        repo
    };
    let scan =
        |repo: &Repo| cpu(libc::RUSAGE_CHILDREN, || assert_eq!(repo.run(&["scan", "--all", "--format=json"]).code, 0));
    let mut parser = tree_sitter::Parser::new();
    let mut parse = || {
        for (_, grammar, bytes) in &files {
            parser.set_language(grammar).unwrap();
            std::hint::black_box(parser.parse(bytes, None));
        }
    };
    let once = copies(1);
    let (parsing, scanning): (Vec<f64>, Vec<f64>) =
        (0..3).map(|_| (cpu(libc::RUSAGE_SELF, &mut parse), scan(&once))).unzip();
    let (parsing, scanning, tenfold) = (median(parsing), median(scanning), scan(&copies(10)));

    let mut by_size: Vec<_> = files.iter().collect();
    by_size.sort_by_key(|(_, _, bytes)| bytes.len());
    let (path, _, bytes) = by_size[by_size.len() / 2];
    whole.write(path, [&bytes[..], if path.ends_with(".py") { &b"# sleep\n"[..] } else { b"// sleep\n" }].concat());
    let times = (0..11).map(|_| {
        (timed(|| _ = whole.git(&["status"])).as_secs_f64(), timed(|| _ = whole.run(&["scan"])).as_secs_f64())
    });
    let (status, diff): (Vec<f64>, Vec<f64>) = times.unzip();
    println!(
        "| {} | {} | {parsing:.2} s | {scanning:.2} s | {:.2}x | {:.1}x | {:.0} ms | {:.0} ms |",
        source.file_name().unwrap().display(),
        files.len(),
        scanning / parsing,
        tenfold / scanning,
        median(status) * 1e3,
        median(diff) * 1e3,
    );
}
