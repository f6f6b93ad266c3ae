//! The reverse index: which files use which. It reads text and runs nothing, and errs towards too many edges.
//!
//! A node is a file, or a group of them that is built or imported as one.

use crate::runner::module_name;
use rayon::prelude::*;
use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path};
use std::sync::LazyLock;

const SCRIPTS: [&str; 10] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'`]([^"'` \n]+)["'`]"#));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9_.-]+"));
static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:from +(?<from>[^ \n]+) +)?import +(?<names>\((?:#[^\n]*|[^)])*\)|(?:\\\r?\n|[^\n#;])+)")
});
static SCRIPT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:from|import|[rR]equire[A-Za-z]*|[mM]ock|resolve|URL)[ (\n]*["'`]([^"'`\n]+)["'`]"#));

static COMPUTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?:require|requireActual|import|import_module|__import__)\([ \n]*(?:[^"' \n)]|["'][^"'\n]*["'] *[+%.])|meta\.glob"#,
    )
});
const NODES_OWN: &str = "assert async_hooks buffer child_process cluster crypto dgram dns events fs http http2 https module net os path perf_hooks process querystring readline stream string_decoder timers tls tty url util v8 vm worker_threads zlib";

/// What a file uses if it has an import that cannot be followed.
const ANY_SCRIPT: &str = "\0any script";
const ANY_PYTHON: &str = "\0any Python";

/// The node that stands for a file among those of its language.
pub fn any_like(path: &str) -> Option<&'static str> {
    match ending(path) {
        "py" => Some(ANY_PYTHON),
        ending => SCRIPTS.contains(&ending).then_some(ANY_SCRIPT),
    }
}

/// A user, and what it uses.
type Edge = (String, String);

fn group(kind: &str, folder: &str) -> String {
    format!("\0{kind} {folder}")
}

pub fn is_group(node: &str) -> bool {
    node.starts_with('\0')
}

/// Whether a runner's config may load it for every test, with no import to show for it.
pub fn is_set_up(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    SCRIPTS.contains(&ending(&name)) && (name.contains("setup") || name.contains(".config."))
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').unwrap_or_default().0
}

fn ending(path: &str) -> &str {
    path.rsplit_once('.').unwrap_or_default().1
}

fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in Path::new(folder).components().chain(Path::new(relative).components()) {
        match part {
            Component::ParentDir => _ = parts.pop(),
            Component::Normal(name) => parts.push(name.to_string_lossy()),
            _ => {}
        }
    }
    parts.join("/")
}

/// A path as an import would end: without its ending, or its folder's own file.
fn module(path: &str) -> &str {
    let stem =
        path.rsplit_once('.').filter(|(_, ending)| *ending == "py" || SCRIPTS.contains(ending)).map_or(path, |it| it.0);
    stem.strip_suffix("/__init__").or(stem.strip_suffix("/index")).unwrap_or(stem)
}

struct Index<'a> {
    root: &'a Path,
    files: HashSet<&'a str>,
    /// Each file under every tail of its module's path, since the roots of imports are not known.
    by_tail: HashMap<&'a str, Vec<&'a str>>,
    /// The folders of Go modules, Cargo packages and npm packages, by manifest and name.
    packages: HashMap<(&'a str, String), &'a str>,
}

/// From each node to those that use it.
pub fn users(root: &Path, files: &[String]) -> HashMap<String, Vec<String>> {
    let mut index = Index {
        root,
        files: files.iter().map(String::as_str).collect(),
        by_tail: HashMap::new(),
        packages: HashMap::new(),
    };
    for file in files {
        let module = module(file);
        for start in [0].into_iter().chain(module.match_indices('/').map(|(at, _)| at + 1)) {
            index.by_tail.entry(&module[start..]).or_default().push(file);
        }
        let manifest = file.rsplit('/').next().unwrap_or(file);
        let name = match manifest {
            "go.mod" => module_name(&index.text(file)).map(str::to_owned),
            "Cargo.toml" => index
                .text(file)
                .split_once("[package]")
                .and_then(|(_, rest)| Some(QUOTED.captures(rest.split_once("\nname")?.1)?[1].into())),
            "package.json" => serde_json::from_str::<serde_json::Value>(&index.text(file))
                .ok()
                .and_then(|it| Some(it["name"].as_str()?.into())),
            _ => None,
        };
        index.packages.extend(name.map(|name| ((manifest, name), folder(file))));
    }
    let edges = files.par_iter().flat_map_iter(|file| match ending(file) {
        "go" => index.go(file),
        "rs" => index.rust(file),
        "py" => index.python(file),
        "java" | "kt" => index.jvm(file),
        _ if file.ends_with("Cargo.toml") => index.cargo(file),
        ending if SCRIPTS.contains(&ending) => index.script(file),
        _ => Vec::new(),
    });
    let mut users: HashMap<String, Vec<String>> = HashMap::new();
    edges.collect::<Vec<Edge>>().into_iter().for_each(|(user, used)| users.entry(used).or_default().push(user));
    users
}

impl Index<'_> {
    fn text(&self, file: &str) -> String {
        let path = self.root.join(file);
        let bytes =
            path.metadata().ok().filter(|it| it.is_file() && it.len() < 8 << 20).and_then(|_| std::fs::read(path).ok());
        encoding_rs::UTF_8.decode(&bytes.unwrap_or_default()).0.into_owned()
    }

    /// The nearest folder above `file` that has the manifest.
    fn home<'f>(&self, file: &'f str, manifest: &str) -> Option<&'f str> {
        Path::new(file)
            .ancestors()
            .skip(1)
            .filter_map(Path::to_str)
            .find(|folder| self.files.contains(&*join(folder, manifest)))
    }

    fn modules(&self, tail: &str) -> impl Iterator<Item = String> {
        self.by_tail.get(tail).into_iter().flatten().map(|file| (*file).to_owned())
    }

    /// A package's test files are one program, which its importers do not share.
    fn go(&self, file: &str) -> Vec<Edge> {
        let (package, tests, text) = (group("go", folder(file)), group("go tests", folder(file)), self.text(file));
        let imports = QUOTED.captures_iter(text.split("\nfunc ").next().unwrap_or_default()).flat_map(|found| {
            let path = found[1].to_owned();
            let modules = self.packages.iter().filter(|((manifest, _), _)| *manifest == "go.mod");
            modules.filter_map(move |((_, name), home)| Some(group("go", &join(home, path.strip_prefix(name)?))))
        });
        let mut edges: Vec<Edge> = imports.map(|used| (file.into(), used)).collect();
        if !file.ends_with("_test.go") {
            edges.push((package, file.into()));
            return edges;
        }
        [edges, vec![(tests.clone(), file.into()), (file.into(), tests), (file.into(), package)]].concat()
    }

    fn rust(&self, file: &str) -> Vec<Edge> {
        let Some(home) = self.home(file, "Cargo.toml") else { return Vec::new() };
        let (krate, tests, text) = (group("crate", home), group("crate tests", home), self.text(file));
        let included = QUOTED
            .captures_iter(&text)
            .map(|found| join(folder(file), &found[1]))
            .filter(|it| it.ends_with(".rs") && self.files.contains(&**it));
        let mut edges: Vec<Edge> = included.chain([krate.clone()]).map(|used| (file.into(), used)).collect();
        match Path::new(file).strip_prefix(join(home, "tests")) {
            Err(_) => edges.push((krate, file.into())),
            Ok(inside) => {
                let is_own_program = inside.iter().count() == 1 && text.contains("test]");
                edges.extend((!is_own_program).then(|| (tests.clone(), file.into())));
                edges.push((file.into(), tests));
            }
        }
        edges
    }

    /// A crate uses every package that its manifest names, also under a name that its workspace gave.
    fn cargo(&self, file: &str) -> Vec<Edge> {
        let words = |text: &str| {
            Vec::from_iter(WORD.find_iter(text).flat_map(|word| word.as_str().split('.')).map(str::to_owned))
        };
        let mut named: HashSet<String> = words(&self.text(file)).into_iter().collect();
        for above in Path::new(folder(file)).ancestors().skip(1) {
            let workspace = self.text(&above.join("Cargo.toml").to_string_lossy());
            let renames = workspace.lines().filter(|line| line.contains("package")).map(words);
            named.extend(
                renames
                    .filter(|words| words.first().is_some_and(|key| named.contains(key)))
                    .flatten()
                    .collect::<Vec<_>>(),
            );
        }
        let used = named.into_iter().filter_map(|name| self.packages.get(&("Cargo.toml", name)));
        used.map(|home| (group("crate", folder(file)), group("crate", home))).collect()
    }

    fn python(&self, file: &str) -> Vec<Edge> {
        let text = self.text(file);
        // A dotted string may be a plugin, a patch's target or a module to load.
        let mut names: Vec<String> =
            QUOTED.captures_iter(&text).map(|found| found[1].to_owned()).filter(|it| !it.starts_with('.')).collect();
        for found in PYTHON.captures_iter(&text) {
            let from =
                found.name("from").map(|it| it.as_str().to_owned() + if it.as_str().ends_with('.') { "" } else { "." });
            names.extend(
                WORD.find_iter(&found["names"])
                    .map(|name| from.clone().unwrap_or_default() + name.as_str())
                    .chain(from.clone()),
            );
        }
        let paths = names.iter().map(|name| {
            let path = name.trim_start_matches('.').replace('.', "/");
            (name.len() - path.len())
                .checked_sub(1)
                .map_or(path.clone(), |up| join(folder(file), &("../".repeat(up) + &path)))
        });
        let imported = paths.flat_map(|path| {
            Path::new(&path)
                .ancestors()
                .flat_map(|it| self.modules(&it.to_string_lossy()).collect::<Vec<_>>())
                .collect::<Vec<_>>()
        });
        let above = Path::new(file).ancestors().skip(1).filter_map(Path::to_str);
        let loaded = above.flat_map(|folder| ["conftest.py", "__init__.py"].map(|name| join(folder, name)));
        let is_test = crate::runner::may_hide_tests(self.root, file) || text.contains("def test");
        let loaded = loaded.filter(|it| self.files.contains(&**it) && (is_test || it.ends_with("__init__.py")));
        imported
            .filter(|it| it.ends_with(".py"))
            .chain(loaded)
            .chain(COMPUTED.is_match(&text).then(|| ANY_PYTHON.into()))
            .map(|used| (file.into(), used))
            .collect()
    }

    fn script(&self, file: &str) -> Vec<Edge> {
        let mut edges =
            Vec::from_iter(self.home(file, "package.json").map(|home| (group("npm", home), file.to_owned())));
        let text = self.text(file);
        let mut is_blind = COMPUTED.is_match(&text);
        for found in SCRIPT.captures_iter(&text) {
            let name = found[1].split('?').next().unwrap_or_default();
            let used: Vec<String> = if name.starts_with('.') {
                let path = join(folder(file), name);
                let wanted = if path.is_empty() { "index" } else { module(&path) };
                self.modules(wanted).filter(|it| module(it) == wanted).collect()
            } else {
                // A package of this repository, or an alias such as `@/cart` or `~lib/cart`.
                let packages = Path::new(name)
                    .ancestors()
                    .filter_map(|it| self.packages.get(&("package.json", it.to_str()?.into())));
                let tails = [Some(name.trim_start_matches(['@', '~', '#'])), name.split_once('/').map(|it| it.1)];
                packages
                    .map(|home| group("npm", home))
                    .chain(tails.into_iter().flatten().flat_map(|tail| self.modules(module(tail))))
                    .collect()
            };
            is_blind |= used.is_empty()
                && found[0].starts_with(['f', 'i', 'r'])
                && !found[0].starts_with("resolve")
                && !name.starts_with('.')
                && !self.is_dependency(file, name);
            edges.extend(used.into_iter().map(|used| (file.into(), used)));
        }
        edges.extend(is_blind.then(|| (file.into(), ANY_SCRIPT.into())));
        edges
    }

    /// Whether a name is Node's own or a package that is installed or asked for, rather than an alias.
    fn is_dependency(&self, file: &str, name: &str) -> bool {
        let package = name.split('/').take(if name.starts_with('@') { 2 } else { 1 }).collect::<Vec<_>>().join("/");
        let has_it = |folder: &Path| {
            self.root.join(folder).join("node_modules").join(&package).exists()
                || self.text(&folder.join("package.json").to_string_lossy()).contains(&format!("\"{package}\""))
        };
        name.contains([':', ' '])
            || NODES_OWN.split(' ').any(|it| it == package)
            || Path::new(file).ancestors().skip(1).any(has_it)
    }

    /// Only among tests, so that a base class brings its heirs. Other JVM code is not placed.
    fn jvm(&self, file: &str) -> Vec<Edge> {
        let text = if file.contains("src/test/") { self.text(file) } else { String::new() };
        let classes: HashSet<&str> = WORD.find_iter(&text).flat_map(|word| word.as_str().split('.')).collect();
        let used = classes
            .into_iter()
            .flat_map(|class| {
                ["java", "kt"].map(|ending| self.modules(&format!("{class}.{ending}")).collect::<Vec<_>>())
            })
            .flatten();
        used.filter(|it| it.contains("src/test/")).map(|used| (file.into(), used)).collect()
    }
}
