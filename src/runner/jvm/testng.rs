//! The methods that a TestNG test depends on. TestNG refuses to run it unless they are selected too.

use regex::Regex;
use std::sync::LazyLock;

/// The list in `dependsOnMethods`, and the name of the method that it annotates.
static DEPENDENCY: LazyLock<Regex> = LazyLock::new(|| {
    let list = r#"dependsOnMethods\s*=\s*(?<list>\{[^}]*\}|\[[^\]]*\]|"[^"]*")"#;
    Regex::new(&format!(r"(?s){list}.*?\b(?:void|fun)\s+(?<method>\w+)")).expect("a valid pattern")
});

/// The methods that must run before `method`, as far as the source of its own file shows them.
pub fn prerequisites(source: &str, method: &str) -> Vec<String> {
    let declarations: Vec<_> = DEPENDENCY.captures_iter(source).collect();
    let mut methods = vec![method.to_owned()];
    let mut next = 0;
    while let Some(dependent) = methods.get(next).cloned() {
        for declaration in declarations.iter().filter(|declaration| declaration["method"] == *dependent) {
            for name in declaration["list"].split('"').skip(1).step_by(2) {
                if !methods.iter().any(|known| known == name) {
                    methods.push(name.to_owned());
                }
            }
        }
        next += 1;
    }
    methods.split_off(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_a_chain_and_survives_a_loop() {
        let source = r#"
            @Test(dependsOnMethods = "pays") public void opens() {}
            @Test(dependsOnMethods = "opens", groups = {"slow"}) public void adds() {}
            @Test(dependsOnMethods = {"adds", "signsIn"})
            public void pays() {}
            @Test(dependsOnMethods = "pays") public void ships() {}"#;
        assert_eq!(prerequisites(source, "pays"), ["adds", "signsIn", "opens"]);
        assert!(prerequisites(source, "signsIn").is_empty());
    }
}
