#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashMap};
    use std::net::{SocketAddr, TcpListener};
    use std::time::Duration;
    use std::{env, fs, thread};
    use tokio::time::timeout;

    #[test]
    fn ports() {
        TcpListener::bind("127.0.0.1:8080").unwrap(); // => fixed-port
        TcpListener::bind(SocketAddr::from(([127, 0, 0, 1], 8081))).unwrap(); // => fixed-port
        TcpListener::bind(("127.0.0.1", 0)).unwrap();
        query.bind(8080);
    }

    #[tokio::test]
    async fn limits() {
        worker.start();
        receiver.recv_timeout(Duration::from_millis(10)).unwrap(); // => tight-timeout
        receiver.recv_timeout(Duration::from_secs(10)).unwrap();
        assert!(receiver.recv_timeout(Duration::from_millis(10)).is_err());
        let paid = timeout(Duration::from_millis(50), pay()).await; // => tight-timeout
        assert!(paid.is_ok());
    }

    #[test]
    fn orders() {
        let prices = HashMap::from([("tea", 1), ("jam", 2)]);
        let mut names: Vec<_> = prices.keys().copied().collect();
        assert_eq!(names, vec!["jam", "tea"]); // => unordered-assert
        names.sort();
        assert_eq!(names, vec!["jam", "tea"]);
        let ordered: BTreeSet<_> = prices.keys().collect();
        assert_eq!(ordered.into_iter().collect::<Vec<_>>(), ["jam", "tea"]);
    }

    async fn settle() {}

    #[tokio::test]
    async fn drops_future() {
        settle(); // => unawaited
        settle().await;
    }

    #[test]
    fn outruns_thread() {
        let count = Arc::new(AtomicUsize::new(0));
        let shared = count.clone();
        thread::spawn(move || shared.store(1, SeqCst)); // => unawaited
        assert_eq!(count.load(SeqCst), 1);
    }

    #[tokio::test]
    async fn files_and_hosts() {
        fs::write(env::temp_dir().join("export.csv"), "").unwrap(); // => shared-temp-path
        fs::write(env::temp_dir().join(format!("export-{}.csv", std::process::id())), "").unwrap();
        reqwest::get("https://example.org/rates").await.unwrap(); // => real-network
        reqwest::get(format!("http://{address}/rates")).await.unwrap();
        env::set_current_dir("fixtures").unwrap(); // => leaked-global-state
    }
}
