//! The classes of many files, each linked to its bases.

use super::class::{Class, Method};
use crate::detect::TestSite;
use crate::model::TestId;
use std::collections::{HashMap, HashSet};
use std::path::Path;

#[derive(Default)]
pub struct Classes {
    all: Vec<Class>,
    /// For each class, the positions of its ancestors, nearest first.
    ancestors: Vec<Vec<usize>>,
    /// The positions of the classes under their own names.
    by_name: HashMap<String, Vec<usize>>,
}

impl Classes {
    pub fn new(all: Vec<Class>) -> Self {
        let mut classes = Self { all, ..Self::default() };
        for (position, class) in classes.all.iter().enumerate() {
            classes.by_name.entry(class.id.leaf().to_owned()).or_default().push(position);
        }
        let bases_of = |class: &Class| class.bases.iter().filter_map(|base| classes.resolve(base, class)).collect();
        let bases: Vec<Vec<usize>> = classes.all.iter().map(bases_of).collect();
        classes.ancestors = (0..bases.len()).map(|position| ancestors(position, &bases)).collect();
        for position in 0..classes.all.len() {
            if classes.is_unittest_case(position) {
                classes.all[position].is_abstract = false;
            }
        }
        classes
    }

    pub fn all(&self) -> &[Class] {
        &self.all
    }

    /// What a class extends or implements, nearest first.
    pub(super) fn ancestors(&self, position: usize) -> impl Iterator<Item = &Class> {
        self.ancestors[position].iter().map(|&ancestor| &self.all[ancestor])
    }

    /// The tests of a class, its own first. A method hides those of its name further up.
    pub(super) fn methods(&self, position: usize) -> Vec<(&Class, &Method)> {
        let mut seen = HashSet::new();
        let lineage = [position].into_iter().chain(self.ancestors[position].iter().copied());
        let methods = lineage
            .map(|position| &self.all[position])
            .flat_map(|class| class.methods.iter().map(move |method| (class, method)));
        methods.filter(|(_, method)| seen.insert(method.name_in_id())).collect()
    }

    /// Turns the tests that the files define into those that run: each heir gets its own, and an abstract class
    /// keeps none that an heir runs. An inherited test is at the line that names its class.
    pub fn with_inherited(&self, mut defined: Vec<TestSite>) -> Vec<TestSite> {
        let mut handed_down = HashSet::new();
        for (test, definer, method) in self.inherited() {
            if definer.is_abstract {
                handed_down.insert(definer.test(&method.name_in_id()));
            }
            defined.push(test);
        }
        defined.retain(|site| !handed_down.contains(&site.id));
        defined.sort_by(|one, other| one.id.path().cmp(other.id.path()));
        defined
    }

    /// The tests that stand in for a test of an abstract class. Any other test has none.
    pub fn heirs_of(&self, test: &TestId) -> Vec<TestId> {
        let heir = |(heir, definer, method): (TestSite, &Class, &Method)| {
            let defined = definer.test(&method.name_in_id());
            let parameters = test.as_str().strip_prefix(defined.as_str())?;
            (definer.is_abstract && defined.covers(test)).then(|| TestId::from(format!("{}{parameters}", heir.id)))
        };
        self.inherited().filter_map(heir).collect()
    }

    /// Each inherited test that runs, with the class and the method that define it.
    fn inherited(&self) -> impl Iterator<Item = (TestSite, &Class, &Method)> {
        let has_ancestors = |&(position, _): &(usize, &Class)| !self.ancestors[position].is_empty();
        let heirs = self.all.iter().enumerate().filter(has_ancestors).filter(|(_, class)| !class.is_abstract);
        heirs.flat_map(|(position, heir)| {
            let from_above = self.methods(position).into_iter().filter(|(definer, _)| definer.id != heir.id);
            from_above.map(|(definer, method)| {
                let id = heir.test(&method.name_in_id());
                (TestSite { id, line: heir.line, lines: heir.line..=heir.line }, definer, method)
            })
        })
    }

    fn is_unittest_case(&self, position: usize) -> bool {
        let lineage = self.ancestors[position].iter().chain([&position]);
        let mut bases = lineage.flat_map(|&position| &self.all[position].bases);
        self.all[position].id.path().ends_with(".py") && bases.any(|base| base.ends_with("TestCase"))
    }

    /// The class that `heir` means by a name: the one with that full name, or else the nearest.
    fn resolve(&self, base: &str, heir: &Class) -> Option<usize> {
        let base = base.trim_start_matches('.');
        let (qualifier, name) = base.rsplit_once('.').unwrap_or(("", base));
        let top_package = qualifier.split('.').next().unwrap_or_default();
        let is_possible = |&position: &usize| {
            let class = &self.all[position];
            // A package may hand on a class of one of its modules, so the names between need not fit.
            let is_in_package = qualifier.is_empty() || class.dotted_name().split('.').any(|part| part == top_package);
            class.id != heir.id && language_family(class) == language_family(heir) && is_in_package
        };
        let nearness = |&position: &usize| {
            let class = &self.all[position];
            let has_full_name =
                !qualifier.is_empty() && format!(".{}", class.dotted_name()).ends_with(&format!(".{base}"));
            let path_parts = Path::new(class.id.path()).iter().zip(Path::new(heir.id.path()));
            let shared_path = path_parts.take_while(|(one, other)| one == other).count();
            (has_full_name, class.package == heir.package, shared_path)
        };
        self.by_name.get(name)?.iter().copied().filter(is_possible).max_by_key(nearness)
    }
}

/// Java and Kotlin extend each other's classes.
fn language_family(class: &Class) -> &str {
    match class.id.path().rsplit('.').next() {
        Some("kt") | None => "java",
        Some(ending) => ending,
    }
}

/// Broken source may have a class extend itself, so each is visited once.
fn ancestors(position: usize, bases: &[Vec<usize>]) -> Vec<usize> {
    let mut lineage = vec![position];
    let mut next = 0;
    while let Some(&class) = lineage.get(next) {
        for &base in &bases[class] {
            if !lineage.contains(&base) {
                lineage.push(base);
            }
        }
        next += 1;
    }
    lineage.split_off(1)
}
