pub fn price(amount: u32) -> String {
    let currency = std::env::var("CURRENCY").unwrap_or("USD".into());
    format!("{amount} {currency}")
}
