// Each framework's import goes above this line.
const assert = require("node:assert");
const fs = require("node:fs");
const net = require("node:net");
const timers = require("node:timers");
const { settings, Cart, countRequest } = require("./settings.cjs");

const drawnOnLoad = Math.random();

it("draws", () => {
  throw new Error(`drew ${drawnOnLoad} ${Math.random()}`);
});

describe("shop", () => {
  let visits = 0;
  let till;
  // Both tests share this hook, so its work is no leak.
  before(() => {
    till = "open";
  });

  it("is as it was", () => {
    assert.equal(till, "open");
    assert.equal(visits, 0);
    assert.equal(process.env.REGION, undefined);
    assert.equal(settings.currency, "USD");
    assert.equal(settings.rates.get("USD").cents, 100);
    assert.equal(settings.coupons.length + settings.flags.size + Cart.made, 0);
    assert.equal(new Cart().total(), 5);
    assert.equal(countRequest(), 1);
    assert.equal(require("./late.cjs").user, undefined);
    assert.equal(globalThis.session, undefined);
    assert.equal([].last, undefined);
    assert.equal(Math.hypot(3, 4), 5);
    assert.equal(fs.existsSync("order.txt"), false);
  });

  describe("abroad", () => {
    before(() => {
      process.env.REGION = "a secret region";
    });

    it("sells", () => {
      visits++;
      settings.currency = "EUR";
      settings.rates.get("USD").cents = 90;
      settings.coupons.push("spring");
      settings.flags.add("vat");
      Cart.made++;
      Cart.prototype.total = () => 0;
      countRequest();
      require("./late.cjs").user = process.env.REGION;
      globalThis.session = 7;
      Array.prototype.last = 1;
      Math.hypot = () => 0;
      fs.writeFileSync("order.txt", "");
      timers.setInterval(() => {}, 60_000).unref();
      net.createServer().listen(0).unref();
    });
  });
});
