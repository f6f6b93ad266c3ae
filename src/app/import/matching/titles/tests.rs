use super::*;
use crate::model::Outcome;

const TESTS: [&str; 7] = [
    "web/a.test.js::store::reads %s",
    "web/a.test.js::store::reads %s twice",
    "web/a.test.js::store::with ${name}::opens",
    "web/a.test.js::a > b",
    "web/a.test.js::closes",
    "web/b.test.js::closes",
    "web/test/shared.js::forgets",
];
const GROUPS: [&str; 2] = ["web/a.test.js::store", "web/a.test.js::store::on disk"];

/// The ID of a case with this class, these names and this file, or nothing.
fn found(class: &str, names: &[&str], file: Option<&str>) -> String {
    let tests = TESTS.map(TestId::parse);
    let titled = TitledTests::new(
        tests.iter(),
        tests.iter().map(|test| test.path().to_owned()).collect::<BTreeSet<_>>().into_iter(),
    );
    let names = names.iter().map(|name| name.to_string()).collect();
    let case = Case { file: file.map(String::from), ..Case::new(class, names, Outcome::Pass) };
    titled.find(&case, &|| GROUPS.map(TestId::parse).into()).map(|test| test.to_string()).unwrap_or_default()
}

#[test]
fn every_reporter_leads_to_the_same_id() {
    let file = Some("/ci/shop/web/a.test.js");
    for titles in [
        &["store", "reads b c"][..],
        &["store", "reads b c twice"],
        &["store", "with b c", "opens"],
        &["store", "on disk", "forgets"],
        &["a > b"],
    ] {
        let id = format!("web/a.test.js::{}", titles.join("::"));
        let (title, outer) = titles.split_last().unwrap();
        let (joined, outer) = (titles.join(" "), outer.join(" "));
        assert_eq!(found(&joined, &["store", &joined], None), id, "jest-junit");
        assert_eq!(found("a.test.js", &[&titles.join(" > ")], None), id, "Vitest");
        assert_eq!(found(title, &["store", &joined], file), id, "mocha-junit-reporter");
        assert_eq!(found(&outer, &["Mocha Tests", title], file), id, "xunit");
        assert_eq!(found("test", titles, None), id, "node:test");
        assert_eq!(found("", titles, file), id, "Jest's JSON");
    }
}

#[test]
fn a_report_that_has_the_file_and_the_titles_needs_no_source() {
    assert_eq!(found("", &["made", "up"], Some("/ci/web/b.test.js")), "web/b.test.js::made::up");
    assert_eq!(found("web/b.test.js", &["made > up"], None), "web/b.test.js::made::up");
}

#[test]
fn a_group_gives_its_file_to_a_test_whose_helper_is_in_no_test_file() {
    assert_eq!(found("test", &["store", "on disk", "locks"], None), "web/a.test.js::store::on disk::locks");
    assert_eq!(found("test", &["shelf", "locks"], None), "");
}

#[test]
fn in_doubt_there_is_no_match() {
    assert_eq!(found("closes", &["closes"], None), "");
    assert_eq!(found("store is gone", &["store is gone"], None), "");
    assert_eq!(found("shop.StoreTest", &["store reads a"], None), "");
    assert_eq!(found("", &["closes"], Some("/ci/other/c.test.js")), "");
}

#[test]
fn many_placeholders_take_no_time() {
    let test = TestId::parse(&format!("a.test.js::{}x", "%s::".repeat(12)));
    let titled = TitledTests::new([&test].into_iter(), ["a.test.js".to_owned()].into_iter());
    let name = format!("x {}", "y ".repeat(300));
    assert_eq!(titled.find(&Case::new(&name, vec![name.clone()], Outcome::Pass), &Vec::new), None);
}
