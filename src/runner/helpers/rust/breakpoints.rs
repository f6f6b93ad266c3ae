//! Breakpoints in the test binary's own code, on x86-64.
//!
//! The first byte of an instruction is replaced with one that traps. After the pause the real byte is put back, the
//! thread takes a single step, and the trap is set again. Another thread may slip by meanwhile, which only costs a hit.

use crate::delays::{forever, Line};
use crate::signals::{self, Context, SignalInfo, SIGTRAP};
use std::cell::Cell;
use std::io;
use std::os::raw::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU8, Ordering};

const TRAP_INSTRUCTION: u8 = 0xCC;
/// The processor's flag that traps after each instruction, and the code of such a signal.
const SINGLE_STEP: usize = 0x100;
const CODE_OF_SINGLE_STEP: c_int = 2;
const PAGE_SIZE: usize = 4096;
const READ_WRITE_EXECUTE: c_int = 7;

/// In the order of their addresses.
static BREAKPOINTS: AtomicPtr<Vec<Breakpoint>> = AtomicPtr::new(ptr::null_mut());

thread_local! {
    static STEPPING_OVER: Cell<Option<&'static Breakpoint>> = const { Cell::new(None) };
}

extern "C" {
    fn mprotect(address: *mut c_void, length: usize, protection: c_int) -> c_int;
    fn __errno_location() -> *mut c_int;
    fn raise(signal: c_int) -> c_int;
}

struct Breakpoint {
    code: &'static AtomicU8,
    real_byte: u8,
    line: &'static Line,
}

impl Breakpoint {
    fn address(&self) -> usize {
        self.code as *const AtomicU8 as usize
    }

    fn arm(&self) {
        if !self.line.is_used_up() {
            self.code.store(TRAP_INSTRUCTION, Ordering::SeqCst);
        }
    }
}

/// The addresses are those in the binary's file, in their order, and each is the start of an instruction.
pub fn set(wanted: Vec<(usize, &'static Line)>) -> io::Result<()> {
    let base = signals::load_address();
    let (first, last) = match (wanted.first(), wanted.last()) {
        (Some(first), Some(last)) => (base + first.0, base + last.0),
        _ => return Ok(()),
    };
    let first_page = first / PAGE_SIZE * PAGE_SIZE;
    // SAFETY: these pages hold the binary's code, which stays executable.
    if unsafe { mprotect(first_page as *mut c_void, last + 1 - first_page, READ_WRITE_EXECUTE) } != 0 {
        return Err(io::Error::last_os_error());
    }
    let breakpoint_at = |(address, line): (usize, &'static Line)| {
        // SAFETY: the byte is mapped for the life of the process, and has just been made writable.
        let code = unsafe { &*((base + address) as *const AtomicU8) };
        Breakpoint { code, real_byte: code.load(Ordering::SeqCst), line }
    };
    let breakpoints: &Vec<Breakpoint> = forever(wanted.into_iter().map(breakpoint_at).collect());
    BREAKPOINTS.store(breakpoints as *const Vec<Breakpoint> as *mut _, Ordering::SeqCst);
    signals::handle(SIGTRAP, Some(on_trap));
    breakpoints.iter().for_each(Breakpoint::arm);
    Ok(())
}

/// A trap comes only in the project's own code, never inside the C library, so this may allocate and write.
unsafe extern "C" fn on_trap(_signal: c_int, info: *const SignalInfo, context: *mut Context) {
    let context = &mut *context;
    let stepping_over = STEPPING_OVER.with(Cell::take);
    if let (CODE_OF_SINGLE_STEP, Some(breakpoint)) = ((*info).code, stepping_over) {
        context.flags &= !SINGLE_STEP;
        return breakpoint.arm();
    }

    let address = context.next_instruction - 1;
    let breakpoints = &*BREAKPOINTS.load(Ordering::SeqCst);
    let breakpoint = match breakpoints.binary_search_by_key(&address, Breakpoint::address) {
        Ok(position) => &breakpoints[position],
        Err(_) => {
            signals::handle(SIGTRAP, None);
            raise(SIGTRAP);
            return;
        }
    };
    // Another thread may have set the trap again before this one could take its step. That is no new hit.
    if stepping_over.is_none() {
        let error_number = *__errno_location();
        breakpoint.line.reach();
        *__errno_location() = error_number;
    }
    breakpoint.code.store(breakpoint.real_byte, Ordering::SeqCst);
    context.next_instruction = address;
    context.flags |= SINGLE_STEP;
    STEPPING_OVER.with(|own| own.set(Some(breakpoint)));
}
