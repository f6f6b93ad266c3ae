const { MOOD, VALUE } = process.env;

function status(isBad) {
  if (MOOD === "throw") return JSON.parse("{");
  return isBad ? 500 + VALUE.length : 200;
}

function check(got, want) {
  same(got, want);
}

afterEach(() => {
  if (MOOD === "twice") throw new Error("the gateway is still open");
});

it("pays", async () => {
  if (MOOD === "raise") throw new Error(`bucket ${VALUE} was not ready`);
  await Promise.resolve();
  check(status(MOOD === "flake" || MOOD === "twice"), 200);
  check(status(MOOD === "other"), 200);
});
