#[test]
fn shows_dollars() {
    assert_eq!(shop::price(5), "5 USD");
}
