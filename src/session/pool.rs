//! Runs each attempt on a thread of its own, and keeps the threads and the workers for the next ones.

use super::harness::Harness;
use super::network_lock::NetworkAccess;
use super::request::{ParentPlan, Request};
use super::setup::Setup;
use super::worker::{Finished, Worker};
use crate::model::TestId;
use crate::sandbox::Sandbox;
use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

/// A wait ends after this long at the latest, so that progress can be shown and the budget kept.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

static CORES: LazyLock<u32> = LazyLock::new(|| thread::available_parallelism().map_or(1, |cores| cores.get() as u32));
/// The workbench runs several sessions at once.
static OPEN_POOLS: AtomicU32 = AtomicU32::new(0);

/// How many cores each session in this process may keep busy.
pub fn share_of_cores() -> u32 {
    (*CORES / OPEN_POOLS.load(Ordering::SeqCst).max(1)).max(1)
}

enum Product {
    Attempt(Box<Finished>),
    Listing(Option<Vec<TestId>>),
}

/// A thread that runs whatever it is sent, and ends when this is dropped. Starting a thread for each attempt would
/// be felt in a test that takes a millisecond.
struct Thread(Sender<Box<dyn FnOnce() + Send>>);

impl Thread {
    fn spawn() -> Self {
        let (sender, inbox) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        thread::spawn(move || inbox.into_iter().for_each(|work| work()));
        Self(sender)
    }
}

/// What a task sends back. A panic comes back too, so that the session does not wait for ever.
struct TaskEnd {
    number: u64,
    result: thread::Result<(Worker, Product)>,
}

struct Task {
    thread: Thread,
    /// The most tasks that have run at once since this one started.
    at_once: u32,
}

pub struct Pool {
    idle: Vec<Worker>,
    running: HashMap<u64, Task>,
    tasks_started: u64,
    idle_threads: Vec<Thread>,
    end_sender: Sender<TaskEnd>,
    ended: Receiver<TaskEnd>,
}

impl Pool {
    /// `sandbox` is one of that setup which has been made already.
    pub fn starting_with(setup: Setup, sandbox: Option<Sandbox>) -> Self {
        OPEN_POOLS.fetch_add(1, Ordering::SeqCst);
        let (end_sender, ended) = mpsc::channel();
        Self {
            idle: vec![Worker::new(setup, sandbox)],
            running: HashMap::new(),
            tasks_started: 0,
            idle_threads: Vec::new(),
            end_sender,
            ended,
        }
    }

    pub fn running(&self) -> u32 {
        self.running.len() as u32
    }

    pub fn start_attempt(&mut self, harness: &Arc<Harness>, setup: Setup, request: Request, access: NetworkAccess) {
        self.start(harness, setup, move |worker, harness| {
            Product::Attempt(Box::new(worker.attempt(harness, setup, request, access)))
        });
    }

    pub fn start_listing(&mut self, harness: &Arc<Harness>, setup: Setup, plan: ParentPlan) {
        self.start(harness, setup, move |worker, harness| Product::Listing(worker.list_tests(harness, plan).ok()));
    }

    /// Returns `None` if no attempt ends within a moment.
    pub fn wait_for_attempt(&mut self) -> Option<Finished> {
        match self.wait()? {
            Product::Attempt(finished) => Some(*finished),
            Product::Listing(_) => None,
        }
    }

    /// Returns `None` if no listing succeeds within a moment.
    pub fn wait_for_listing(&mut self) -> Option<Vec<TestId>> {
        match self.wait()? {
            Product::Listing(tests) => tests,
            Product::Attempt(_) => None,
        }
    }

    /// Lends a worker to the calling thread.
    pub fn with_worker<T>(&mut self, setup: Setup, work: impl FnOnce(&mut Worker) -> T) -> T {
        let mut worker = self.take_worker(setup);
        let result = work(&mut worker);
        self.idle.push(worker);
        result
    }

    /// Ends the warm processes, which have loaded one test and can serve no other.
    pub fn end_parents(&mut self) {
        self.idle.iter_mut().for_each(Worker::end_parent);
    }

    fn take_worker(&mut self, setup: Setup) -> Worker {
        match self.idle.iter().rposition(|worker| worker.can_serve(setup)) {
            Some(position) => self.idle.remove(position),
            None => Worker::new(setup, None),
        }
    }

    fn start(
        &mut self,
        harness: &Arc<Harness>,
        setup: Setup,
        work: impl FnOnce(&mut Worker, &Harness) -> Product + Send + 'static,
    ) {
        self.tasks_started += 1;
        let number = self.tasks_started;
        let end_sender = self.end_sender.clone();
        let harness = Arc::clone(harness);
        let mut worker = self.take_worker(setup);
        let thread = self.idle_threads.pop().unwrap_or_else(Thread::spawn);
        // Neither send can fail: the thread outlives its task, and the pool waits for every task.
        let _ = thread.0.send(Box::new(move || {
            // The harness is let go of before the end is told, so that the session may change it then.
            let result = panic::catch_unwind(AssertUnwindSafe(move || {
                let product = work(&mut worker, &harness);
                (worker, product)
            }));
            let _ = end_sender.send(TaskEnd { number, result });
        }));
        self.running.insert(number, Task { thread, at_once: 1 });
        let at_once = self.running();
        for task in self.running.values_mut() {
            task.at_once = task.at_once.max(at_once);
        }
    }

    fn wait(&mut self) -> Option<Product> {
        let end = self.ended.recv_timeout(LONGEST_WAIT).ok()?;
        let task = self.running.remove(&end.number)?;
        let (worker, mut product) = end.result.unwrap_or_else(|panic| panic::resume_unwind(panic));
        self.idle_threads.push(task.thread);
        self.idle.push(worker);
        if let Product::Attempt(finished) = &mut product {
            finished.observation.at_once = task.at_once;
        }
        Some(product)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        OPEN_POOLS.fetch_sub(1, Ordering::SeqCst);
        // The running attempts must end before their sandboxes' folder is removed.
        self.ended.iter().take(self.running.len()).for_each(drop);
    }
}
