//! One machine's share of work that several machines do.

use serde::{Deserialize, Serialize};
use std::fmt;

const MOST_SHARDS: u32 = 10_000;

/// Share number `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub count: u32,
    pub index: u32,
}

impl Shard {
    /// Whether the test with this key belongs to this shard. That depends on the key alone, so adding a test
    /// moves no other. The pytest helper does the same sum.
    pub fn owns(self, key: &str) -> bool {
        let mut checksum = flate2::Crc::new();
        checksum.update(key.as_bytes());
        checksum.sum() % self.count + 1 == self.index
    }

    /// This shard's part of `total` attempts. The parts of all shards add up to the total.
    pub fn share(self, total: u32) -> u32 {
        let takes_a_leftover = self.index <= total % self.count;
        total / self.count + u32::from(takes_a_leftover)
    }

    fn parse(text: &str) -> Option<Self> {
        let (index, count) = text.split_once('/')?;
        let shard = Self { index: index.parse().ok()?, count: count.parse().ok()? };
        let is_valid = (1..=shard.count).contains(&shard.index) && shard.count <= MOST_SHARDS;
        is_valid.then_some(shard)
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text).ok_or_else(|| "give I/N with I from 1 to N, such as 2/3".into())
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_split_keys_and_attempts_exactly() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let count = random.u32(1..9);
            let shards: Vec<Shard> = (1..=count).map(|index| Shard { index, count }).collect();

            let key = format!("a.py::test_{}", random.u32(..));
            assert_eq!(shards.iter().filter(|shard| shard.owns(&key)).count(), 1);

            let total = random.u32(..500);
            assert_eq!(shards.iter().map(|shard| shard.share(total)).sum::<u32>(), total);
        }
    }

    #[test]
    fn a_share_that_does_not_exist_is_refused() {
        for text in ["0/3", "4/3", "1/0", "1", "a/b"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
