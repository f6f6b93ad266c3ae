//! Writes where each thread is when a test that hangs is stopped. `cargo/line_table.rs` turns the addresses into lines.

use crate::delays::{forever, thread_name};
use crate::signals::{self, Context, SignalInfo, SIGQUIT};
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::raw::{c_int, c_long};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::time::Duration;
use std::{process, ptr, thread};

const MOST_FRAMES: usize = 128;
const TIME_FOR_OTHER_THREADS: Duration = Duration::from_millis(200);
/// The number of the system call that sends a signal to one thread.
const TGKILL: c_long = 234;

static PATH: AtomicPtr<String> = AtomicPtr::new(ptr::null_mut());
static IS_STOPPING: AtomicBool = AtomicBool::new(false);

extern "C" {
    fn backtrace(addresses: *mut usize, most: c_int) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
    fn _exit(code: c_int) -> !;
}

pub fn write_when_stopped(path: String) {
    PATH.store(forever(path) as *const String as *mut String, Ordering::SeqCst);
    signals::handle(SIGQUIT, Some(on_quit));
}

/// This is not safe in every state of a thread. But the process is about to be killed, so nothing can be lost.
unsafe extern "C" fn on_quit(_signal: c_int, _info: *const SignalInfo, _context: *mut Context) {
    let is_first = !IS_STOPPING.swap(true, Ordering::SeqCst);
    write_own_stack();
    if is_first {
        let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        for id in threads.filter_map(|entry| entry.file_name().to_str()?.parse::<c_long>().ok()) {
            // This thread has the signal blocked until its handler returns.
            syscall(TGKILL, process::id() as c_long, id, SIGQUIT as c_long);
        }
    }
    thread::sleep(TIME_FOR_OTHER_THREADS);
    _exit(128 + SIGQUIT);
}

/// Adds one line: the thread's name, and then its return addresses as they are in the binary's file.
unsafe fn write_own_stack() {
    let mut addresses = [0_usize; MOST_FRAMES];
    let depth = backtrace(addresses.as_mut_ptr(), MOST_FRAMES as c_int) as usize;
    let base = signals::load_address();
    let mut record = thread_name();
    for address in &addresses[..depth] {
        record = format!("{record}\t{}", address.wrapping_sub(base));
    }
    if let Ok(mut file) = OpenOptions::new().append(true).create(true).open(&*PATH.load(Ordering::SeqCst)) {
        let _ = file.write_all(format!("{record}\n").as_bytes());
    }
}
