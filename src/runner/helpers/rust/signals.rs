//! The little of the C library that breakpoints and stacks need, as glibc has it on x86-64.

use std::os::raw::{c_int, c_void};
use std::ptr;

pub const SIGQUIT: c_int = 3;
pub const SIGTRAP: c_int = 5;
const SA_SIGINFO: c_int = 4;

pub type Handler = unsafe extern "C" fn(c_int, *const SignalInfo, *mut Context);
type Visitor = unsafe extern "C" fn(*const usize, usize, *mut c_void) -> c_int;

#[repr(C)]
pub struct SignalInfo {
    number: c_int,
    error: c_int,
    pub code: c_int,
}

/// The start of `ucontext_t`. A thread goes on with what its handler leaves here.
#[repr(C)]
pub struct Context {
    before_registers: [usize; 5],
    general_registers: [usize; 16],
    pub next_instruction: usize,
    pub flags: usize,
}

#[repr(C)]
struct SignalAction {
    handler: Option<Handler>,
    blocked: [u64; 16],
    flags: c_int,
    restorer: usize,
}

extern "C" {
    fn sigaction(signal: c_int, action: *const SignalAction, old: *mut SignalAction) -> c_int;
    fn dl_iterate_phdr(visit: Visitor, data: *mut c_void) -> c_int;
}

/// `None` brings back what the signal does by default.
pub fn handle(signal: c_int, handler: Option<Handler>) {
    let action = SignalAction { handler, blocked: [0; 16], flags: SA_SIGINFO, restorer: 0 };
    // SAFETY: the action has the C library's layout.
    unsafe { sigaction(signal, &action, ptr::null_mut()) };
}

/// What must be added to an address in the test binary's file to find it in memory.
pub fn load_address() -> usize {
    /// The program itself is visited first, and its description begins with that address.
    unsafe extern "C" fn take_first(description: *const usize, _size: usize, address: *mut c_void) -> c_int {
        *address.cast::<usize>() = *description;
        1
    }
    let mut address = 0_usize;
    // SAFETY: the visitor writes one `usize`.
    unsafe { dl_iterate_phdr(take_first, ptr::addr_of_mut!(address).cast()) };
    address
}
