let requests = 0;
const settings = { currency: "USD", rates: new Map([["USD", { cents: 100 }]]), coupons: [], flags: new Set() };

class Cart {
  static made = 0;
  total() {
    return 5;
  }
}

module.exports = { settings, Cart, countRequest: () => ++requests };
