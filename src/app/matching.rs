//! Finds the source test that a reported case stands for, from the source alone. Where in doubt it finds none.

use super::App;
use crate::model::TestId;
use crate::report::Case;
use std::collections::HashMap;
use std::path::Path;

pub struct Sources {
    /// Each test under its own name, and under all its titles joined with spaces.
    by_name: HashMap<String, Vec<TestId>>,
    /// The import path of each Go folder, and the package name of each Rust file.
    packages: HashMap<String, String>,
}

fn spaced(name: &str) -> String {
    name.trim().replace("::", " ").replace(" › ", " ").replace(" > ", " ")
}

/// Whether `whole` ends with `end`, at one of the `marks`.
fn ends_at(whole: &str, end: &str, marks: &[char]) -> bool {
    whole.strip_suffix(end).is_some_and(|before| before.is_empty() || before.ends_with(marks))
}

/// A report's path is from another machine, or from a folder inside the repository.
fn is_file(path: &str, reported: &str) -> bool {
    let reported = reported.replace('\\', "/");
    ends_at(&reported, path, &['/']) || ends_at(path, reported.trim_start_matches("./"), &['/'])
}

impl Sources {
    pub fn read(app: &App) -> Self {
        let (mut by_name, mut packages) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for test in app.tests().unwrap_or_default().into_iter().map(|site| site.id) {
            let keys = std::collections::BTreeSet::from([test.leaf().to_owned(), spaced(test.name())]);
            packages
                .entry(test.path().to_owned())
                .or_insert_with(|| package(app, Path::new(test.path())).unwrap_or_default());
            keys.into_iter().for_each(|key| by_name.entry(key).or_default().push(test.clone()));
        }
        Self { by_name, packages }
    }

    pub fn find(&self, case: &Case) -> Option<TestId> {
        let name = case.name().trim();
        // Parameters and subtests stay part of the ID, but the source knows the test without them.
        let cuts = name.match_indices(['[', '(', '/']).take(4).map(|(at, _)| at);
        let mut splits = [name.len()].into_iter().chain(cuts).map(|at| name.split_at(at));
        splits.find_map(|(name, parameters)| {
            let titles =
                spaced(&[&case.names[..case.names.len().saturating_sub(1)], &[name.to_owned()]].concat().join(" "));
            let keys = [name.rsplit("::").next().unwrap_or(name).to_owned(), spaced(name), titles.clone()];
            let mut found: Vec<&TestId> = keys.iter().filter_map(|key| self.by_name.get(key)).flatten().collect();
            found.retain(|test| self.fits(test, case, (name, &titles), parameters));
            found.sort_by_key(|test| (test.path().len(), *test));
            found.dedup();
            // Of `a.js` and `sub/a.js`, an absolute path that ends with both means the longer.
            let is_absolute = case.file.as_ref().is_some_and(|file| file.starts_with('/'));
            let [test] = found[if is_absolute { found.len().saturating_sub(1) } else { 0 }..] else { return None };
            let parameters = parameters
                .split_once(')')
                .filter(|_| parameters.starts_with('(') && !test.path().ends_with(".cs"))
                .map_or(parameters, |(_, rest)| rest);
            Some(format!("{test}{parameters}").into())
        })
    }

    fn fits(&self, test: &TestId, case: &Case, (name, titles): (&str, &str), parameters: &str) -> bool {
        let (path, package) = (test.path(), self.packages.get(test.path()).map_or("", String::as_str));
        let (module, ending) = path.rsplit_once('.').unwrap_or((path, ""));
        let classes =
            test.name().strip_suffix(test.leaf()).unwrap_or_default().trim_end_matches("::").replace("::", ".");
        let class = case.suite.replace(['$', '+', '\\'], ".");
        let dotted = |folder: &str| [folder.replace('/', "."), classes.clone()].join(".").trim_matches('.').to_owned();
        let is_named = name == test.leaf();
        let in_file = case.file.as_deref().map(|file| is_file(path, file));
        match ending {
            "go" => {
                case.suite == package && name == test.name() && (parameters.is_empty() || parameters.starts_with('/'))
            }
            "py" => {
                is_named
                    && in_file != Some(false)
                    && ends_at(&dotted(module), &class, &['.'])
                    && class.len() > classes.len()
            }
            "java" | "kt" => {
                is_named
                    && ends_at(&dotted(path.rsplit_once('/').map_or("", |it| it.0)), &class, &['.'])
                    && ends_at(&class, &classes, &['.'])
            }
            "cs" | "php" => {
                is_named && in_file != Some(false) && !classes.is_empty() && ends_at(&class, &classes, &['.'])
            }
            "rs" => {
                // nextest names the package, and then the binary if it is not the library.
                let (krate, binary) = case.suite.split_once("::").unwrap_or((&case.suite, ""));
                let (in_crate, own_binary) = match module.rsplit_once("src/") {
                    Some((_, inside)) => (inside, ""),
                    None => module.rsplit_once("tests/").map_or(("", ""), |(_, inside)| {
                        inside.split_once('/').map_or(("", inside), |(binary, rest)| (rest, binary))
                    }),
                };
                let modules = in_crate.split('/').filter(|it| !matches!(*it, "" | "lib" | "main" | "mod"));
                let is_built_in =
                    case.suite.is_empty() || (krate == package && (binary == own_binary || binary.starts_with("bin/")));
                is_built_in
                    && parameters.is_empty()
                    && name == modules.chain([test.name()]).collect::<Vec<_>>().join("::")
            }
            _ => {
                // Some reporters put the file where the class belongs.
                let in_file =
                    in_file.or_else(|| case.suite.ends_with(&format!(".{ending}")).then(|| is_file(path, &case.suite)));
                let own = spaced(test.name());
                let has_class = ending == "rb" && is_named && ends_at(&class.replace("::", "."), &classes, &['.']);
                parameters.is_empty()
                    && in_file != Some(false)
                    && (own == titles
                        || own == spaced(name) && case.names.len() <= 2 && (in_file.is_none() || !case.listed_once)
                        || has_class)
            }
        }
    }
}

fn package(app: &App, file: &Path) -> Option<String> {
    let (manifest, key) = match file.extension()?.to_str()? {
        "go" => ("go.mod", "module"),
        "rs" => ("Cargo.toml", "name"),
        _ => return None,
    };
    let (root, text) =
        file.ancestors().skip(1).find_map(|folder| Some((folder, app.text_of(folder.join(manifest).to_str()?)?)))?;
    let name = text
        .lines()
        .find_map(|line| line.trim().strip_prefix(key))?
        .trim_matches([' ', '\t', '=', '"'])
        .split([' ', '"'])
        .next()?;
    let inside = file.parent()?.strip_prefix(root).ok()?.to_str().filter(|it| key == "module" && !it.is_empty());
    Some(inside.map_or(name.into(), |inside| format!("{name}/{inside}")))
}
