
test("passes", () => {});
