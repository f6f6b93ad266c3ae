//! A library that is preloaded into a Rust test binary, to apply the conditions for which the harness has no option.
//!
//! The project's own compiler builds it, so it must compile with Rust 1.63 and has no dependencies. It stands between
//! the binary and three functions of the C library:
//!
//! | Function | Why |
//! | --- | --- |
//! | `getrandom` | The standard library gets its hash keys there |
//! | `write` | The harness prints its events there, which shows where each test begins and ends |
//! | `pthread_create` | The harness gives each test a thread, which can be made to wait for its turn |
//!
//! It also sets breakpoints in the binary, at which `delays` pauses threads.

mod breakpoints;
mod delays;
mod events;
mod hash_keys;
mod originals;
mod schedule;
mod signals;
mod stacks;
mod state;

use events::Event;
use originals::ThreadMain;
use schedule::{Schedule, Turn};
use state::Comparison;
use std::cell::Cell;
use std::os::raw::{c_int, c_uint, c_void};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, process, slice};

/// The file name of the test binary. Programs that start it, such as nextest, load this library too.
const BINARY_VARIABLE: &str = "FLAKELAB_RUST_BINARY";
const STANDARD_OUTPUT: c_int = 1;

/// What is done as the harness goes from test to test.
struct Run {
    schedule: Schedule,
    comparison: Option<Comparison>,
}

static RUN: Mutex<Option<Run>> = Mutex::new(None);

thread_local! {
    /// Whether this is the main thread of a test binary whose events are followed.
    static IS_HARNESS: Cell<bool> = const { Cell::new(false) };
}

#[used]
#[link_section = ".init_array"]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    originals::find_all();
    let own_path = env::args_os().next().unwrap_or_default();
    match env::var_os(BINARY_VARIABLE) {
        Some(binary) if Path::new(&own_path).file_name() == Some(&binary) => start_in_test_binary(),
        Some(_) => {}
        None => hash_keys::pin_in_child_process(),
    }
}

fn start_in_test_binary() {
    // Its absence tells the programs that a test starts from the test binary, even if they are that same binary.
    env::remove_var(BINARY_VARIABLE);
    hash_keys::pin_in_test_binary();
    delays::start();
    let run = Run { schedule: Schedule::requested(), comparison: Comparison::requested() };
    let follows_events = run.comparison.is_some() || run.schedule.holds_tests();
    IS_HARNESS.with(|is_harness| is_harness.set(follows_events));
    *lock_run() = Some(run);
}

fn lock_run() -> MutexGuard<'static, Option<Run>> {
    RUN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Run {
    fn follow(&mut self, event: Event) {
        if let (Event::SuiteStarted { .. }, Some(comparison)) = (&event, &mut self.comparison) {
            comparison.take_snapshot();
        }
        let comparison = &mut self.comparison;
        self.schedule.follow(event, |test| {
            if let Some(comparison) = comparison {
                comparison.before_test(test);
            }
        });
    }
}

/// # Safety
/// The arguments must be valid for the C library's `getrandom`.
#[no_mangle]
pub unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, flags: c_uint) -> isize {
    match hash_keys::answer(length, flags) {
        Some(keys) => {
            buffer.copy_from_nonoverlapping(keys.as_ptr(), keys.len());
            keys.len() as isize
        }
        None => originals::getrandom(buffer, length, flags),
    }
}

/// # Safety
/// The arguments must be valid for the C library's `write`.
#[no_mangle]
pub unsafe extern "C" fn write(file: c_int, buffer: *const u8, length: usize) -> isize {
    let written = originals::write(file, buffer, length);
    if file == STANDARD_OUTPUT && written > 0 && IS_HARNESS.with(Cell::get) {
        follow_output(slice::from_raw_parts(buffer, written as usize));
    }
    written
}

fn follow_output(output: &[u8]) {
    for event in String::from_utf8_lossy(output).lines().filter_map(Event::in_line) {
        if let Some(run) = &mut *lock_run() {
            run.follow(event);
        }
    }
}

/// What a new thread is to do.
struct NewThread {
    main: ThreadMain,
    argument: *mut c_void,
    identity: u64,
    number: usize,
    turn: Option<Turn>,
}

/// # Safety
/// The arguments must be valid for the C library's `pthread_create`.
#[no_mangle]
pub unsafe extern "C" fn pthread_create(
    thread: *mut c_void,
    attributes: *const c_void,
    main: ThreadMain,
    argument: *mut c_void,
) -> c_int {
    let is_harness = IS_HARNESS.with(Cell::get);
    let turn = if is_harness { lock_run().as_mut().and_then(|run| run.schedule.take_turn()) } else { None };
    let has_turn = turn.is_some();
    let identity = hash_keys::identity_of_next_thread();
    let new_thread = NewThread { main, argument, identity, number: delays::number_of_next_thread(), turn };
    let new_thread = Box::into_raw(Box::new(new_thread));

    let error = originals::pthread_create(thread, attributes, start_thread, new_thread.cast());
    if error != 0 && has_turn {
        // The harness would run the test at once, on its own thread and out of turn.
        eprintln!("flakelab: the system allows too few threads to give each test one");
        process::exit(1);
    }
    if error != 0 {
        drop(Box::from_raw(new_thread));
    }
    error
}

unsafe extern "C" fn start_thread(new_thread: *mut c_void) -> *mut c_void {
    let NewThread { main, argument, identity, number, turn } = *Box::from_raw(new_thread.cast::<NewThread>());
    hash_keys::set_thread_identity(identity);
    delays::set_thread_number(number);
    if let Some(turn) = turn {
        turn.wait();
    }
    main(argument)
}
