let limit = 10;
it("resizes", () => void (limit = 99));
it("keeps the limit", () => assert.equal(limit, 10, "polluted"));
