mod cart;

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn set_order() {
        assert_eq!(HashSet::from([1, 2]).into_iter().next(), Some(1));
    }

    #[test]
    fn reads() {
        print!("no newline");
        assert!(std::env::var("CARGO_MANIFEST_DIR").unwrap().ends_with("shop"));
        assert_eq!(std::env::var("REGION").unwrap(), "north");
        assert!(std::path::Path::new("src/lib.rs").exists());
    }

    #[test]
    fn reads_twice() {
        panic!("read once");
    }

    #[test]
    #[should_panic]
    fn r#match() {
        panic!();
    }

    #[test]
    #[ignore]
    fn ignored() {}

    #[test]
    #[cfg(feature = "extra")]
    fn gated() {}
}
