//! Paths as text, relative to the repository's root. Nothing here touches the disk.

/// The endings of the files that import as JavaScript does.
pub const SCRIPT_ENDINGS: [&str; 10] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"];

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _name)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_folder, name)| name)
}

pub fn ending(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_stem, ending)| ending)
}

/// The folders around a path, nearest first. The last is the root, which is empty.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash]).chain([""])
}

/// `a/b/c`, then `a/b`, then `a`.
pub fn beginnings(path: &str) -> impl Iterator<Item = &str> {
    [path].into_iter().chain(folders_above(path)).filter(|beginning| !beginning.is_empty())
}

/// `a/b/c`, then `b/c`, then `c`.
pub fn tails(path: &str) -> impl Iterator<Item = &str> {
    [path].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]))
}

/// Joins two paths, and resolves `.` and `..`.
pub fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop();
            }
            name => parts.push(name),
        }
    }
    parts.join("/")
}

/// A path as an import would spell it: without its ending, and without the file that stands for its folder.
pub fn module(path: &str) -> &str {
    let stem = match path.rsplit_once('.') {
        Some((stem, ending)) if ending == "py" || SCRIPT_ENDINGS.contains(&ending) => stem,
        _ => path,
    };
    stem.strip_suffix("/__init__").or(stem.strip_suffix("/index")).unwrap_or(stem)
}
