//! Which revision contains which. With merges, that is more than their order says.

/// Revisions are known by their indexes. The first is the base, and each of the others comes after its parents.
#[derive(Clone, Debug)]
pub struct Lineage {
    /// For each revision, whether it is or descends from each of those up to itself.
    contained: Vec<Vec<bool>>,
}

impl Lineage {
    /// `parents` has, for each revision, the indexes of those of its parents that are among them.
    pub fn of(parents: &[Vec<usize>]) -> Self {
        let mut contained: Vec<Vec<bool>> = Vec::new();
        for (revision, own_parents) in parents.iter().enumerate() {
            let is_inherited =
                |earlier| own_parents.iter().any(|&parent| contained[parent].get(earlier) == Some(&true));
            contained.push((0..revision).map(is_inherited).chain([true]).collect());
        }
        Self { contained }
    }

    /// A base and `commits` more, without merges.
    #[cfg(test)]
    pub fn straight(commits: usize) -> Self {
        Self::of(&Vec::from_iter((0..=commits).map(|revision| Vec::from_iter(revision.checked_sub(1)))))
    }

    pub fn len(&self) -> usize {
        self.contained.len()
    }

    /// Whether `revision` has what `commit` changed.
    pub fn contains(&self, revision: usize, commit: usize) -> bool {
        self.contained[revision].get(commit) == Some(&true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_side_branch_is_contained_only_from_its_merge_on() {
        let lineage = Lineage::of(&[vec![], vec![0], vec![0], vec![1], vec![3, 2]]);
        let having = |commit| Vec::from_iter((0..5).filter(|&revision| lineage.contains(revision, commit)));
        assert_eq!([having(1), having(2), having(4)], [vec![1, 3, 4], vec![2, 4], vec![4]]);
    }
}
