//! Inheritance in each language, and the names that the JVM's reports give tests.

use super::{Classes, JvmName, JvmNames};
use crate::detect::{TestSite, outline};
use crate::model::TestId;

fn read(files: &[(&str, &str)]) -> (Vec<TestSite>, Classes) {
    let outlines = files.iter().map(|(path, text)| outline(path, text));
    let (tests, classes): (Vec<_>, Vec<_>) = outlines.map(|outline| (outline.tests, outline.classes)).unzip();
    (tests.concat(), Classes::new(classes.concat()))
}

fn tests_that_run(files: &[(&str, &str)]) -> Vec<String> {
    let (tests, classes) = read(files);
    let mut names: Vec<String> = classes.with_inherited(tests).iter().map(|site| site.id.name().to_owned()).collect();
    names.sort();
    names
}

#[test]
fn a_jvm_class_runs_the_tests_of_the_bases_that_it_imports() {
    let files = [
        ("src/test/a/Base.java", "package a; abstract class Base<T> implements Opens { @Test void saves() {} }"),
        ("src/test/a/Opens.java", "package a; interface Opens { @Test default void opens() {} }"),
        ("src/test/b/Base.java", "package b; class Base { @Test void other() {} }"),
        ("src/test/b/Disk.java", "package b; import a.Base; class Disk extends Base<Map<K, V>> {}"),
        ("src/test/b/Loop.java", "package b; class Loop extends Loop {} class Own extends Base {}"),
        ("src/test/c/Cloud.kt", "package c\nimport a.Base\nclass Cloud : Base<Int>() {\n  @Test fun saves() {}\n}\n"),
    ];
    let expected = ["Base::other", "Cloud::opens", "Cloud::saves", "Disk::opens", "Disk::saves", "Own::other"];
    assert_eq!(tests_that_run(&files), expected);

    let heirs = read(&files).1.heirs_of(&TestId::parse("src/test/a/Base.java::Base::saves[2]"));
    assert_eq!(heirs, [TestId::parse("src/test/b/Disk.java::Disk::saves[2]")]);
}

#[test]
fn a_python_mixin_runs_only_in_the_classes_that_are_collected() {
    let heirs = "from .base import Mixin as Saves, Case\nclass TestDisk(Saves): pass\nclass Cloud(Saves, Case): pass\n\
        class Helper(Saves): pass\nclass TestAgain(TestDisk): pass\n";
    let base = "import unittest\nclass Mixin:\n  def test_saves(self): pass\nclass Case(unittest.TestCase): pass\n";
    let expected = ["Cloud::test_saves", "TestAgain::test_saves", "TestDisk::test_saves"];
    assert_eq!(tests_that_run(&[("tests/base.py", base), ("tests/test_a.py", heirs)]), expected);
}

#[test]
fn a_php_class_runs_the_tests_of_its_traits() {
    let source = "<?php namespace Tests\\Unit;\ntrait Opens { function testOpens() {} }\n\
        abstract class Base { function testSaves() {} }\nclass DiskTest extends Base { use Opens; }";
    let files = [("tests/DiskTest.php", source)];
    assert_eq!(tests_that_run(&files), ["DiskTest::testOpens", "DiskTest::testSaves"]);
    assert_eq!(read(&files).1.all()[2].dotted_name(), "Tests.Unit.DiskTest");
}

const CART: &str = r#"package shop;
@DisplayName("A cart") class CartTest {
  @Test @DisplayName("adds (two) " + "items") void adds() {}
  @Test void is_new(TestInfo info) {}
  @Test void over() {}
  @ParameterizedTest void over(int count) {}
  @ParameterizedTest void over(java.util.List<String> names, long... sizes) {}
  @RepeatedTest(2) void again() {}
  @Nested @DisplayName("when empty") class Empty {
    @Test @DisplayName("is zero") void zero() {}
    @ParameterizedTest void adds(int count) {}
  }
}"#;

fn cart_names() -> JvmNames {
    JvmNames::new(read(&[("src/test/java/shop/CartTest.java", CART)]).1)
}

#[test]
fn every_spelling_of_a_jvm_test_leads_to_one_id() {
    let names = cart_names();
    for (class, method, expected) in [
        ("shop.CartTest", "adds", "adds"),
        ("shop.CartTest(linux)", "adds()", "adds"),
        ("A cart", "adds (two) items", "adds"),
        ("shop.CartTest", "is_new(TestInfo)", "is_new"),
        ("shop.CartTest", "is new (TestInfo)", "is_new"),
        ("shop.CartTest", "over", "over"),
        ("shop.CartTest", "over(int)[2]", "over(int)[2]"),
        ("shop.CartTest", "over{int}[2]", "over(int)[2]"),
        ("shop.CartTest", "over(int)[2] 7", "over(int)[2]"),
        ("shop.CartTest", "over(List, long[])[1]", "over(List, long[])[1]"),
        ("shop.CartTest", "again() repetition 2 of 2", "again[2]"),
        ("shop.CartTest", "again[0: a(b)]", "again[0: a(b)]"),
        ("shop.CartTest", "again[gold](3)", "again[gold]"),
        ("shop.CartTest", "again[shop.Cart@5e91993f, 7](3)", "again[3]"),
        ("shop.CartTest", "again[ann@decade.example](3)", "again[ann@decade.example]"),
        ("shop.CartTest$Empty", "adds(int)[1]", "Empty::adds[1]"),
        ("shop.CartTest$Empty", "[1] 7", "Empty::adds[1]"),
        ("shop.CartTest", "zero", "Empty::zero"),
        ("when empty", "zero", "Empty::zero"),
        ("A cart when empty", "is zero", "Empty::zero"),
        ("shop.CartTest", "addsFromALibrary(int)[1]", "addsFromALibrary[1]"),
    ] {
        let found = names.find(JvmName { class, suite: "", method, module: "" });
        assert_eq!(found.as_ref().map(TestId::name), Some(format!("CartTest::{expected}").as_str()), "{method}");
    }
    for (class, method) in [("other.CartTest", "adds"), ("A cart", "a scenario"), ("shop.CartTest", "")] {
        assert_eq!(names.find(JvmName { class, suite: "", method, module: "" }), None, "{class} {method}");
    }
}

#[test]
fn the_suite_confirms_the_class_of_a_test_that_the_source_does_not_show() {
    let found = cart_names().find(JvmName { class: "A cart", suite: "shop.CartTest", method: "slow", module: "" });
    assert_eq!(found.unwrap().name(), "CartTest::slow");
}

#[test]
fn an_inherited_nested_class_runs_in_the_heir_that_the_suite_names() {
    let files = [
        ("Base.java", "abstract class Base { @Test void saves() {} @Nested class Empty { @Test void loads() {} } }"),
        ("Disk.java", "class Disk extends Base {}"),
    ];
    let names = JvmNames::new(read(&files).1);
    let test = names.find(JvmName { class: "Base$Empty", suite: "Disk", method: "loads", module: "" }).unwrap();
    assert_eq!(test.as_str(), "Disk.java::Disk::Empty::loads");

    let (heir, nested) = names.heir_and_nested_class(&test).unwrap();
    assert_eq!([heir.binary_name(), nested.binary_name()], ["Disk", "Base$Empty"]);
    assert!(names.heir_and_nested_class(&TestId::parse("Disk.java::Disk::saves")).is_none());
}

#[test]
fn any_name_in_a_known_class_leads_to_a_test_of_that_class() {
    let names = cart_names();
    let class = TestId::parse("src/test/java/shop/CartTest.java::CartTest");
    let pieces = ["over", "adds", "(", ")", "{", "}", "[", "]", "1", " ", " #", "é", "repetition ", "\n"];
    let mut random = fastrand::Rng::with_seed(12);
    for _ in 0..3000 {
        let method: String = (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let found = names.find(JvmName { class: "shop.CartTest", suite: "", method: &method, module: "" });
        assert_eq!(found.is_some_and(|test| class.covers(&test)), !method.trim().is_empty(), "{method:?}");
    }
}
