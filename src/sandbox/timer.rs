//! Times a job, and notices when flakelab was stopped or the machine slept in the middle of it.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

/// A gap this long between two ticks means that flakelab was not running.
const LONGEST_GAP: Duration = Duration::from_secs(5);

/// How often this process has been continued after a stop.
fn resumes() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    static HANDLER: LazyLock<()> = LazyLock::new(|| {
        let count_one = || _ = COUNT.fetch_add(1, Ordering::SeqCst);
        // SAFETY: the handler only adds to an atomic.
        let _ = unsafe { signal_hook::low_level::register(libc::SIGCONT, count_one) };
    });
    LazyLock::force(&HANDLER);
    COUNT.load(Ordering::SeqCst)
}

pub struct JobTimer {
    began: Instant,
    progress: u64,
    progressed: Instant,
    /// This is read from the wall clock, because the other one stands still while the machine sleeps.
    last_tick: SystemTime,
    has_lost_time: bool,
    resumes_at_start: u64,
}

impl JobTimer {
    pub fn start(progress: u64) -> Self {
        let began = Instant::now();
        Self {
            began,
            progress,
            progressed: began,
            last_tick: SystemTime::now(),
            has_lost_time: false,
            resumes_at_start: resumes(),
        }
    }

    /// Must be called a few times a second.
    pub fn tick(&mut self) {
        if self.last_tick.elapsed().is_ok_and(|gap| gap > LONGEST_GAP) {
            self.has_lost_time = true;
        }
        self.last_tick = SystemTime::now();
    }

    pub fn note_progress(&mut self, progress: u64) {
        if progress != self.progress {
            self.progress = progress;
            self.progressed = Instant::now();
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn since_progress(&self) -> Duration {
        self.progressed.elapsed()
    }

    pub fn was_suspended(&self) -> bool {
        self.has_lost_time || resumes() != self.resumes_at_start
    }
}
