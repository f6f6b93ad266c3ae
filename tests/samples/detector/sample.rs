use std::thread::{self, sleep as nap};
use std::time::{Duration, Instant};

pub fn throttle<'a>(name: &'a str) -> &'a str {
    nap(Duration::from_secs(1));
    name
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::prelude::*;

    #[test]
    fn waits() {
        nap(Duration::from_millis(5)); // => hard-sleep
        nap(Duration::ZERO);
        loop {
            if ready() {
                break;
            }
            nap(Duration::from_millis(5));
        }
        thread::spawn(|| nap(Duration::from_millis(5))); // => hard-sleep low
        assert_eq!(hint(), r#"nap(Duration::from_millis(5))"#);
    }

    #[tokio::test(start_paused = true)]
    async fn paused() {
        tokio::time::sleep(Duration::from_secs(60)).await;
    }

    #[tokio::test]
    async fn not_paused() {
        tokio::time::sleep(Duration::from_secs(1)).await; // => hard-sleep
        let deadline = tokio::time::sleep(Duration::from_secs(1));
    }

    #[test]
    fn chance_and_the_clock() {
        assert!(accepts(rand::random::<u8>())); // => unseeded-random
        let all = vec![thread_rng().gen_range(0..4); 2]; // => unseeded-random
        let seeded = StdRng::seed_from_u64(1).gen_range(0..4);
        let start = Instant::now();
        assert!(start.elapsed().as_millis() < 5); // => time-dependency
        assert!(start.elapsed() >= Duration::from_millis(5));
        assert!(ready(), "after {:?}", start.elapsed());
    }
}

#[cfg(not(test))]
fn cool_down() {
    nap(Duration::from_secs(1));
}
