#[cfg(test)]
mod tests {
    fn variable(name: &str) -> String {
        std::env::var(name).unwrap_or_default()
    }

    fn status(bad_mood: &str) -> usize {
        if variable("MOOD") == bad_mood { 500 + variable("VALUE").len() } else { 200 }
    }

    #[test]
    fn pays() {
        if variable("MOOD") == "raise" {
            panic!("bucket {} was not ready", variable("VALUE"));
        }
        assert_eq!(status("flake"), 200);
        assert_eq!(status("other"), 200);
    }
}
