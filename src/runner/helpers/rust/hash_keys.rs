//! Makes the keys of `HashMap` and `HashSet` follow from a seed.
//!
//! The standard library asks for keys once in each thread. No two threads or processes get the same ones, just as
//! without a seed, since some crates use them as random numbers.

use std::cell::Cell;
use std::collections::hash_map::DefaultHasher;
use std::env;
use std::fs::File;
use std::hash::{Hash, Hasher};
use std::io::{Seek, Write};
use std::os::raw::c_uint;
use std::sync::atomic::{AtomicU64, Ordering};

const SEED_VARIABLE: &str = "FLAKELAB_RUST_HASH_SEED";
/// Names a file to which each of the test's child processes adds a byte, and so gets its number.
const CHILDREN_VARIABLE: &str = "FLAKELAB_RUST_CHILDREN";

const KEY_BYTES: usize = 16;
/// Hash keys are asked for with this flag, and the bytes for UUIDs, temp names and secrets without it.
const GRND_INSECURE: c_uint = 4;
const NOT_PINNED: u64 = 0;

/// The seed, mixed with what tells this process from the attempt's others.
static PROCESS_SEED: AtomicU64 = AtomicU64::new(NOT_PINNED);

thread_local! {
    /// Follows from the thread that started this one, and from how many it had started. No race can change it.
    static IDENTITY: Cell<u64> = const { Cell::new(0) };
    static THREADS_STARTED: Cell<u64> = const { Cell::new(0) };
    static REQUESTS: Cell<u64> = const { Cell::new(0) };
}

pub fn pin_in_test_binary() {
    // nextest starts the binary once for each test.
    let is_test_name = |argument: &String| !argument.starts_with('-');
    let arguments = env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    pin(arguments.filter(is_test_name).collect::<Vec<_>>());
}

pub fn pin_in_child_process() {
    if let Some(number) = number_of_this_child() {
        pin(("child", number));
    }
}

fn number_of_this_child() -> Option<u64> {
    let mut children = File::options().create(true).append(true).open(env::var_os(CHILDREN_VARIABLE)?).ok()?;
    children.write_all(b".").ok()?;
    children.stream_position().ok()
}

fn pin(process: impl Hash) {
    if let Ok(seed) = env::var(SEED_VARIABLE) {
        PROCESS_SEED.store(mix((seed, process)), Ordering::Relaxed);
    }
}

pub fn identity_of_next_thread() -> u64 {
    mix((IDENTITY.with(Cell::get), THREADS_STARTED.with(count)))
}

pub fn set_thread_identity(identity: u64) {
    IDENTITY.with(|own| own.set(identity));
}

/// The answer to a call of `getrandom`, if it asks for hash keys and those are pinned.
pub fn answer(length: usize, flags: c_uint) -> Option<[u8; KEY_BYTES]> {
    let seed = PROCESS_SEED.load(Ordering::Relaxed);
    if seed == NOT_PINNED || length != KEY_BYTES || flags != GRND_INSECURE {
        return None;
    }
    let first_key = mix((seed, IDENTITY.with(Cell::get), REQUESTS.with(count)));
    let second_key = mix(first_key);
    Some((u128::from(first_key) << 64 | u128::from(second_key)).to_le_bytes())
}

fn count(counter: &Cell<u64>) -> u64 {
    counter.replace(counter.get() + 1)
}

pub fn mix(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
