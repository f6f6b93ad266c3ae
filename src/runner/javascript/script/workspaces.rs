//! The packages of a workspace, as npm, Yarn and pnpm list and select them.

use crate::runner::files::read_text;
use crate::runner::javascript::package::{MANIFEST, Package};
use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use regex::Regex;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// The folders of the packages that `selectors` name, or of all if there are none. They are relative to `root`.
///
/// Returns `None` if `folder` is in no workspace, or a selector names no package.
pub fn members(root: &Path, folder: &Path, selectors: &[String]) -> Option<Vec<PathBuf>> {
    let (top, patterns) = folder.ancestors().find_map(|above| Some((above, patterns_in(&root.join(above))?)))?;
    let all = find(root, top, &patterns)?;
    let is_named_by = |member: &Path, selector: &str| {
        let path = selector.trim_matches(['{', '}']).trim_start_matches("./").trim_end_matches('/');
        let from_top = member.strip_prefix(top).unwrap_or(member);
        from_top.ancestors().any(|folder| matches(path, &folder.to_string_lossy(), '/'))
            || matches(selector, Package::read(&root.join(member)).name(), ' ')
    };
    let (unwanted, wanted): (Vec<&String>, Vec<&String>) = selectors.iter().partition(|text| text.starts_with('!'));
    if !wanted.iter().all(|selector| all.iter().any(|member| is_named_by(member, selector))) {
        return None;
    }
    let is_selected = |member: &PathBuf| {
        let is_wanted = wanted.is_empty() || wanted.iter().any(|selector| is_named_by(member, selector));
        is_wanted && !unwanted.iter().any(|selector| is_named_by(member, &selector[1..]))
    };
    Some(all.into_iter().filter(is_selected).collect())
}

/// Whether `text` fits a pattern in which `*` stops at `separator` and `**` does not.
pub fn matches(pattern: &str, text: &str, separator: char) -> bool {
    let expression = regex::escape(pattern)
        .replace(&format!(r"\*\*{separator}"), &format!("(?:.*{separator})?"))
        .replace(r"\*\*", ".*")
        .replace(r"\*", &format!("[^{separator}]*"));
    Regex::new(&format!("^{expression}$")).is_ok_and(|expression| expression.is_match(text))
}

fn patterns_in(folder: &Path) -> Option<Vec<String>> {
    let read = |file: &str| serde_yaml::from_str::<Value>(&read_text(&folder.join(file))).unwrap_or_default();
    let (pnpm, lerna, package) = (read("pnpm-workspace.yaml"), read("lerna.json"), Package::read(folder));
    let workspaces = package.field("workspaces");
    let lists = [&pnpm["packages"], workspaces, &workspaces["packages"], &lerna["packages"]];
    let list = lists.into_iter().find_map(Value::as_array)?;
    Some(list.iter().filter_map(Value::as_str).map(String::from).collect())
}

fn find(root: &Path, top: &Path, patterns: &[String]) -> Option<Vec<PathBuf>> {
    let mut manifests = OverrideBuilder::new(root.join(top));
    for pattern in patterns {
        let (negation, folder) = pattern.split_at(usize::from(pattern.starts_with('!')));
        let folder = folder.trim_start_matches("./").trim_end_matches('/');
        manifests.add(&format!("{negation}/{folder}/{MANIFEST}")).ok()?;
    }
    let mut walk = WalkBuilder::new(root.join(top));
    walk.overrides(manifests.build().ok()?).filter_entry(|entry| entry.file_name() != "node_modules");
    let files = walk.build().flatten().filter(|entry| entry.file_name() == MANIFEST);
    let mut members: Vec<PathBuf> =
        files.filter_map(|file| Some(file.path().parent()?.strip_prefix(root).ok()?.to_owned())).collect();
    members.retain(|member| member != top);
    members.sort();
    Some(members)
}
