describe("cart", () => {
  it("flips a coin", () => assert.ok(Math.random() < 0.5));
  it("-adds (1+1) [a/b] héllo::x", () => {});
  it("adds", () => {});
  it("ADDS", () => assert.fail("upper case"));
  it("adds twice", () => assert.fail("added once"));
  it("has its settings", () => assert.equal(process.env.REGION, "north"));
  it.skip("ships abroad", () => {});
  for (const size of [1, 2]) it(`holds ${size}`, () => assert.ok(size < 2, "too big"));
  describe("inner", () => it("leaf", () => {}));
  it("inner leaf", () => assert.fail("the look-alike"));
});

describe("wishlist", () => {
  it("adds", () => assert.fail("the namesake"));
});

describe("hooks", () => {
  beforeEach(() => assert.fail("no set-up"));
  it("never begins", () => {});
});
