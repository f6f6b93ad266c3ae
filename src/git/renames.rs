//! Pairs new files with the deleted files that they were renamed from.
//!
//! Git pairs only staged renames. Comparing content also finds a plain `mv`.

use std::cmp::Reverse;
use std::collections::HashSet;

/// The share of its lines that a file has to keep to count as renamed. Git's own measure is the same.
const LEAST_SIMILARITY_PERCENT: usize = 50;

/// A new file and a deleted one, each by its position in its list.
#[derive(Debug, PartialEq)]
pub struct Rename {
    pub new: usize,
    pub deleted: usize,
    similarity_percent: usize,
}

/// Finds the renames among the contents of new and deleted files. The most similar are paired first, and no file is
/// paired twice.
pub fn find(new: impl Iterator<Item = Vec<u8>>, deleted: &[Vec<u8>]) -> Vec<Rename> {
    let deleted_lines: Vec<_> = deleted.iter().map(|content| distinct_lines(content)).collect();
    let mut candidates = Vec::new();
    for (new, content) in new.enumerate() {
        let new_lines = distinct_lines(&content);
        for (deleted, old_lines) in deleted_lines.iter().enumerate() {
            let similarity_percent = similarity_percent(old_lines, &new_lines);
            if similarity_percent >= LEAST_SIMILARITY_PERCENT {
                candidates.push(Rename { new, deleted, similarity_percent });
            }
        }
    }
    candidates.sort_by_key(|candidate| Reverse(candidate.similarity_percent));

    let mut paired_new = HashSet::new();
    let mut paired_deleted = HashSet::new();
    let mut renames = Vec::new();
    for candidate in candidates {
        if !paired_new.contains(&candidate.new) && !paired_deleted.contains(&candidate.deleted) {
            paired_new.insert(candidate.new);
            paired_deleted.insert(candidate.deleted);
            renames.push(candidate);
        }
    }
    renames
}

fn distinct_lines(content: &[u8]) -> HashSet<&[u8]> {
    content.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
}

fn similarity_percent(old: &HashSet<&[u8]>, new: &HashSet<&[u8]>) -> usize {
    let shared = old.intersection(new).count();
    let larger = old.len().max(new.len()).max(1);
    100 * shared / larger
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deleted_file_goes_to_its_closest_copy_only() {
        let new = ["a\nb\nx\ny\n", "a\nb\nc\nd\n", "p\nq\n"].map(Vec::from);
        let renames = find(new.into_iter(), &[Vec::from("a\nb\nc\nd\n")]);
        assert_eq!(renames, [Rename { new: 1, deleted: 0, similarity_percent: 100 }]);
    }
}
