use std::sync::{mpsc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

const SHORT: Duration = Duration::from_millis(50);

#[test]
fn waits() {
    let year = 1970 + UNIX_EPOCH.elapsed().unwrap().as_secs() / (365 * 86_400);
    assert!([2001, 2041].contains(&year));
    let waits: [fn(); 4] = [
        || thread::sleep(SHORT),
        || thread::park_timeout(SHORT),
        || drop(Condvar::new().wait_timeout(Mutex::new(()).lock().unwrap(), SHORT)),
        || {
            let (_sender, receiver) = mpsc::channel::<()>();
            receiver.recv_timeout(SHORT).unwrap_err();
        },
    ];
    for wait in waits {
        let began = Instant::now();
        wait();
        assert!(began.elapsed() > SHORT / 2);
    }
}
