//! The C library's own versions of the functions that this library replaces.

use std::mem::transmute;
use std::os::raw::{c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

pub type ThreadMain = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

type GetRandom = unsafe extern "C" fn(*mut u8, usize, c_uint) -> isize;
type Write = unsafe extern "C" fn(c_int, *const u8, usize) -> isize;
type PthreadCreate = unsafe extern "C" fn(*mut c_void, *const c_void, ThreadMain, *mut c_void) -> c_int;

/// Has `dlsym` search the libraries that come after this one.
const RTLD_NEXT: *mut c_void = -1_isize as *mut c_void;

static GETRANDOM: Original = Original::named("getrandom\0");
static WRITE: Original = Original::named("write\0");
static PTHREAD_CREATE: Original = Original::named("pthread_create\0");

extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

struct Original {
    /// Ends with a zero byte.
    name: &'static str,
    address: AtomicPtr<c_void>,
}

impl Original {
    const fn named(name: &'static str) -> Self {
        Self { name, address: AtomicPtr::new(ptr::null_mut()) }
    }

    fn address(&self) -> *mut c_void {
        if self.address.load(Ordering::Relaxed).is_null() {
            // SAFETY: the name is a C string.
            self.address.store(unsafe { dlsym(RTLD_NEXT, self.name.as_ptr().cast()) }, Ordering::Relaxed);
        }
        self.address.load(Ordering::Relaxed)
    }
}

/// A signal handler may call `write`, and must not be the first to look it up.
pub fn find_all() {
    for original in [&GETRANDOM, &WRITE, &PTHREAD_CREATE] {
        original.address();
    }
}

pub unsafe fn getrandom(buffer: *mut u8, length: usize, flags: c_uint) -> isize {
    // glibc has had it since 2.25.
    let original = transmute::<*mut c_void, Option<GetRandom>>(GETRANDOM.address());
    original.map_or(-1, |original| original(buffer, length, flags))
}

pub unsafe fn write(file: c_int, buffer: *const u8, length: usize) -> isize {
    transmute::<*mut c_void, Write>(WRITE.address())(file, buffer, length)
}

pub unsafe fn pthread_create(
    thread: *mut c_void,
    attributes: *const c_void,
    main: ThreadMain,
    argument: *mut c_void,
) -> c_int {
    transmute::<*mut c_void, PthreadCreate>(PTHREAD_CREATE.address())(thread, attributes, main, argument)
}
