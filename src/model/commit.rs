//! The names of a commit: the full one, and the short ones that begin it.

/// Git never shortens a name to less.
pub const SHORTEST: usize = 4;

/// The lengths of a SHA-1 and of a SHA-256.
const FULL_LENGTHS: [usize; 2] = [40, 64];

/// Whether this could be git's name for a commit. A report may also give a tag or a build number as its commit.
pub fn is_hash(name: &str) -> bool {
    name.len() >= SHORTEST && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn is_full(name: &str) -> bool {
    FULL_LENGTHS.contains(&name.len()) && is_hash(name)
}

pub fn is_short(name: &str) -> bool {
    is_hash(name) && !is_full(name)
}

/// Whether two names are of one commit. Two short names of different lengths need not be.
pub fn is_same(one: &str, other: &str) -> bool {
    let stands_for = |name: &str, full: &str| {
        is_short(name) && is_full(full) && full.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
    };
    one == other
        || (is_hash(one) && one.eq_ignore_ascii_case(other))
        || stands_for(one, other)
        || stands_for(other, one)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_stands_only_for_a_full_one() {
        let full = "4f2a9c1d".repeat(5);
        for name in ["4f2a", "4f2a9c1", "4F2A9C1D4F2A", &full.to_uppercase()] {
            assert!(is_same(name, &full) && is_same(&full, name), "{name}");
        }
        for name in ["", "4f2", "4f2a9c2", "4f2a9c1é", &"4f2a9c1d".repeat(8)] {
            assert!(!is_same(name, &full), "{name}");
        }
        assert!(is_same("ABCDEF1", "abcdef1"));
        assert!(!is_same("1234", "12345"));
        assert!(!is_same("Release", "release"));
    }
}
