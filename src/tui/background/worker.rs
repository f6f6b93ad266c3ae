//! The background's threads. The `App` is reached only through a [`Worker`], and only those threads are given one.

use crate::app::App;
use crate::tui::event::{Event, Fallible};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use tokio::sync::mpsc::UnboundedSender;

/// What a background thread works with.
pub struct Worker {
    app: Arc<OnceLock<App>>,
    events: UnboundedSender<Event>,
}

impl Worker {
    /// Waits until the repository has been opened. If it cannot be, the workbench closes instead.
    pub fn app(&self) -> &App {
        self.app.wait()
    }

    /// Gives every worker the app.
    pub fn share(&self, app: App) -> &App {
        self.app.get_or_init(|| app)
    }

    pub fn send(&self, event: Event) {
        // Once the screen has closed, there is nobody to tell.
        let _ = self.events.send(event);
    }

    pub fn is_screen_open(&self) -> bool {
        !self.events.is_closed()
    }
}

/// Turns an error and its causes into the message that the screen shows.
pub fn for_screen<T>(result: anyhow::Result<T>) -> Fallible<T> {
    result.map_err(|error| format!("{error:#}"))
}

/// Starts threads, each with a [`Worker`].
#[derive(Clone)]
pub struct Threads {
    app: Arc<OnceLock<App>>,
    events: UnboundedSender<Event>,
}

impl Threads {
    pub fn new(events: UnboundedSender<Event>) -> Self {
        Self { app: Arc::default(), events }
    }

    pub fn send(&self, event: Event) {
        let _ = self.events.send(event);
    }

    pub fn spawn(&self, work: impl FnOnce(&Worker) + Send + 'static) -> JoinHandle<()> {
        let worker = Worker { app: Arc::clone(&self.app), events: self.events.clone() };
        thread::spawn(move || work(&worker))
    }

    /// A thread that answers one request at a time. Requests that arrive meanwhile are merged into one.
    pub fn merging_queue<T: Send + 'static>(
        &self,
        merge: fn(T, T) -> T,
        mut answer: impl FnMut(&Worker, T) + Send + 'static,
    ) -> Sender<T> {
        let (sender, requests) = mpsc::channel();
        self.spawn(move |worker| {
            while let Ok(first) = requests.recv() {
                answer(worker, requests.try_iter().fold(first, merge));
            }
        });
        sender
    }

    pub fn queue(&self) -> Queue {
        Queue { threads: self.clone(), tasks: None }
    }
}

type Task = Box<dyn FnOnce(&Worker) + Send>;

/// Does every task, in the order given. Its thread starts with the first task.
pub struct Queue {
    threads: Threads,
    tasks: Option<Sender<Task>>,
}

impl Queue {
    pub fn push(&mut self, task: impl FnOnce(&Worker) + Send + 'static) {
        let tasks = self.tasks.get_or_insert_with(|| {
            let (sender, tasks) = mpsc::channel::<Task>();
            self.threads.spawn(move |worker| {
                for task in tasks {
                    task(worker);
                }
            });
            sender
        });
        // A send fails only if the thread has panicked, and a panic ends the process.
        let _ = tasks.send(Box::new(task));
    }
}
