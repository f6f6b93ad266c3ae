//! What a module's POM and its parents say about the test plugins.
//!
//! Only Maven knows which profiles are active. So these answers say what may be so, and Maven decides what runs.

use crate::runner::files::read_text;
use crate::runner::version::Version;
use regex::Regex;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub const POM: &str = "pom.xml";
pub const SUREFIRE: &str = "maven-surefire-plugin";
pub const FAILSAFE: &str = "maven-failsafe-plugin";

/// More parents than this would be a loop.
const MOST_PARENTS: usize = 16;

/// A property may be defined by another, but a longer chain than this would be a loop.
const LONGEST_CHAIN_OF_PROPERTIES: usize = 8;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)<!--.*?-->").expect("a valid pattern"));
static PROFILES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<profiles>.*?</profiles>").expect("a valid pattern"));

/// The texts of a POM and of its parents, nearest first.
pub struct Poms {
    texts: Vec<String>,
}

impl Poms {
    /// A parent from outside the repository is read from Maven's local repository, if it is there.
    pub fn of(module: &Path) -> Self {
        let mut texts = Vec::new();
        let mut next = Some(module.join(POM));
        while let Some(file) = next.filter(|_| texts.len() <= MOST_PARENTS) {
            let text = text_of(&file);
            next = parent_file(&file, &text);
            texts.push(text);
        }
        Self { texts }
    }

    /// What holds whichever profiles are active, unless one of them overrides it.
    pub fn without_profiles(&self) -> Self {
        Self { texts: self.texts.iter().map(|text| PROFILES.replace_all(text, "").into_owned()).collect() }
    }

    pub fn mention(&self, plugin: &str) -> bool {
        self.declarations(plugin).next().is_some()
    }

    /// The text of each element of this name in a plugin's declarations.
    pub fn settings<'a>(&'a self, plugin: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.declarations(plugin).flat_map(move |declaration| elements(declaration, name))
    }

    /// The version that the nearest POM states for a `plugin` or a `dependency`.
    pub fn version_of(&self, element: &str, artifact: &str) -> Option<Version> {
        let declarations = self.texts.iter().flat_map(|text| elements(text, element));
        let mut of_artifact =
            declarations.filter(|declaration| elements(declaration, "artifactId").next() == Some(artifact));
        // The dependencies of a plugin have versions of their own.
        let mut version =
            of_artifact.find_map(|text| elements(text.split("<dependencies").next()?, "version").next())?;
        for _ in 0..LONGEST_CHAIN_OF_PROPERTIES {
            match version.strip_prefix("${") {
                Some(name) => version = self.property(name.strip_suffix('}')?)?,
                None => return Version::find_in(version),
            }
        }
        None
    }

    fn property(&self, name: &str) -> Option<&str> {
        let mut lists = self.texts.iter().flat_map(|text| elements(text, "properties"));
        lists.find_map(|properties| elements(properties, name).next())
    }

    fn declarations<'a>(&'a self, plugin: &'a str) -> impl Iterator<Item = &'a str> {
        let all = self.texts.iter().flat_map(|text| elements(text, "plugin"));
        all.filter(move |declaration| elements(declaration, "artifactId").any(|name| name == plugin))
    }
}

/// Whether the POM in `reactor` reaches a module through its `<module>` elements and theirs.
pub fn reaches(reactor: &Path, module: &Path) -> bool {
    let mut folders = vec![reactor.to_owned()];
    let mut next = 0;
    while let Some(folder) = folders.get(next).cloned() {
        for name in elements(&text_of(&folder.join(POM)), "module") {
            let child = folder.join(name.trim_end_matches(POM)).canonicalize().ok();
            folders.extend(child.filter(|child| !folders.contains(child)));
        }
        next += 1;
    }
    folders.iter().any(|folder| folder == module)
}

fn text_of(file: &Path) -> String {
    COMMENT.replace_all(&read_text(file), "").into_owned()
}

fn parent_file(child: &Path, text: &str) -> Option<PathBuf> {
    let parent = elements(text, "parent").next()?;
    let field = |name| elements(parent, name).next();
    let artifact = field("artifactId")?;
    let beside = child.parent()?.join(field("relativePath").unwrap_or(".."));
    let beside = if beside.is_dir() { beside.join(POM) } else { beside };
    if beside != child && elements(&text_of(&beside), "artifactId").any(|name| name == artifact) {
        return Some(beside);
    }
    let version = field("version")?;
    let group = std::env::home_dir()?.join(".m2/repository").join(field("groupId")?.replace('.', "/"));
    Some(group.join(artifact).join(version).join(format!("{artifact}-{version}.pom")))
}

/// The content of each element of this name. None of those that are asked for nests in itself.
fn elements<'a>(text: &'a str, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let (opening, closing) = (format!("<{name}"), format!("</{name}>"));
    let starts: Vec<usize> = text.match_indices(&opening).map(|(start, _)| start + opening.len()).collect();
    starts.into_iter().filter_map(move |start| {
        let (attributes, content) = text[start..].split_once('>')?;
        let is_longer_name = attributes.starts_with(|character: char| !character.is_whitespace());
        if is_longer_name || attributes.ends_with('/') {
            return None;
        }
        Some(content.split_once(&closing)?.0.trim())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    const PARENT: &str = "<project><artifactId>top</artifactId><modules><module>./shop/</module>
        <!-- <module>old</module> --></modules><plugins><plugin><artifactId>maven-surefire-plugin</artifactId>
        <excludes combine.children='append'><exclude> **/Slow* </exclude></excludes><include/></plugin>
        <plugin><artifactId>other</artifactId><exclude>x</exclude></plugin></plugins></project>";

    #[test]
    fn a_module_has_its_parents_settings() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::write(root.join(POM), PARENT).unwrap();
        for module in ["shop", "old"] {
            fs::create_dir(root.join(module)).unwrap();
            fs::write(root.join(module).join(POM), "<parent><artifactId>top</artifactId></parent>").unwrap();
        }
        let poms = Poms::of(&root.join("shop"));
        assert_eq!(Vec::from_iter(poms.settings(SUREFIRE, "exclude")), ["**/Slow*"]);
        assert_eq!(poms.settings(SUREFIRE, "include").count(), 0);
        assert!(!poms.mention(FAILSAFE));
        assert!(reaches(&root, &root.join("shop")) && !reaches(&root, &root.join("old")));
    }
}
