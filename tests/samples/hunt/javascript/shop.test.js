let rate = 1;
const check = (holds) => {
  if (!holds) throw new Error("wrong");
};

describe("shop", () => {
  it("victim", () => check(rate === 1));
  it("cleaner", () => void (rate = 1));
  it("polluter", () => void (rate = 2));
  it("broken", () => check(false));
  for (const hour of [5, 12]) {
    it(`is zoned at ${hour}`, () => check(hour === 12 || new Date(hour * 3600e3).getDate() === 1));
  }
});
