//! Chooses where each job's process IDs begin.
//!
//! Every new PID namespace counts from 1, so all attempts would have the same IDs, and a test that names a shared file
//! after its process would run into its neighbours.

use crate::platform::processes::process_id_limit;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

/// Linux leaves the IDs below this one to the processes that start with the machine.
const LOWEST_ID: u32 = 300;

/// The range of a `u32` divided by the golden ratio. However many steps of this size are taken around a circle, they
/// stay almost evenly spread, so the jobs that run at one time always begin far apart.
const GOLDEN_STEP: u32 = 0x9E37_79B9;

/// A place on that circle. It starts at random, to keep two flakelab processes apart as well.
static POSITION: LazyLock<AtomicU32> = LazyLock::new(|| AtomicU32::new(RandomState::new().hash_one(()) as u32));

static ID_LIMIT: LazyLock<u32> = LazyLock::new(process_id_limit);

/// The ID after which the next job's processes are numbered.
pub fn next_start() -> u32 {
    id_at(POSITION.fetch_add(GOLDEN_STEP, Ordering::Relaxed), *ID_LIMIT)
}

fn id_at(position: u32, id_limit: u32) -> u32 {
    let usable_ids = u64::from(id_limit.saturating_sub(LOWEST_ID));
    let offset = (u64::from(position) * usable_ids) >> u32::BITS;
    LOWEST_ID + offset as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sixty_four_jobs_in_a_row_begin_far_apart() {
        let id_limit = 32_768;
        for first_position in [0, 12_345, u32::MAX] {
            let positions = (0..64).map(|job| GOLDEN_STEP.wrapping_mul(job).wrapping_add(first_position));
            let mut starts: Vec<u32> = positions.map(|position| id_at(position, id_limit)).collect();
            starts.sort_unstable();
            assert!(starts.iter().all(|start| (LOWEST_ID..id_limit).contains(start)));
            assert!(starts.windows(2).all(|pair| pair[1] - pair[0] > 200), "{starts:?}");
        }
    }
}
