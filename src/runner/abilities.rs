//! What a runner lets an experiment vary.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ordering {
    /// One test per process.
    #[default]
    None,
    /// The chosen tests, in the order of their definitions.
    Fixed,
    /// The same, or as a seed shuffles them.
    Seeded,
    /// Any tests, in any order.
    Exact,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    pub ordering: Ordering,
    /// A seed keeps the order of the tests that are left when others are taken away.
    pub keeps_shuffle: bool,
    /// In one process.
    pub twice: bool,
    pub hash_seed: bool,
    pub random_seed: bool,
    pub race: bool,
    /// Its programs do without the C library, so neither a preloaded one nor a POSIX zone reaches them.
    pub is_static: bool,
    /// Its journal appears when the test starts.
    pub has_journal: bool,
    /// Attempts have turned out to take milliseconds.
    pub is_light: bool,
    /// The test has been seen to draw from the generator that a seed pins.
    pub draws: bool,
}
