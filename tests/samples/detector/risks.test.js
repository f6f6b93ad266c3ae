const fs = require("fs");
const os = require("os");
const path = require("path");

test("ports", () => {
  app.listen(3000); // => fixed-port
  app.listen({ port: 3001, host: "localhost" }); // => fixed-port
  app.listen(0, "localhost", 2048);
  new WebSocketServer({ port: 8080 }); // => fixed-port
  later.bind(null, 5000);
});

test("limits", async () => {
  await waitFor(() => expect(cart.total).toBe(1), { timeout: 50 }); // => tight-timeout
  await waitFor(() => expect(cart.total).toBe(1), { timeout: 5000 });
  await expect(rows).toHaveCount(3);
  await Promise.race([pay(), new Promise((_, reject) => setTimeout(() => reject(new Error("timeout")), 20))]); // => tight-timeout
});

test("is quick", async () => {}, 30); // => tight-timeout

test("orders", () => {
  expect(fs.readdirSync(folder)).toEqual(["a", "b"]); // => unordered-assert
  expect(fs.readdirSync(folder).sort()).toEqual(["a", "b"]);
  expect([...new Set(["a", "b"])]).toEqual(["a", "b"]);
});

test("drops promises", async () => {
  expect(pay(1)).resolves.toBe(true); // => unawaited
  await expect(pay(1)).resolves.toBe(true);
  [1, 2].forEach(async (sum) => expect(await pay(sum)).toBe(true)); // => unawaited
  pay(1).then((paid) => expect(paid).toBe(true)); // => unawaited
});

test("returns its promise", () => {
  return pay(1).then((paid) => expect(paid).toBe(true));
});

test("ends by a callback", (done) => {
  pay(1).then((paid) => {
    expect(paid).toBe(true);
    done();
  });
});

test("files and hosts", async () => {
  fs.writeFileSync(path.join(os.tmpdir(), "export.csv"), ""); // => shared-temp-path
  fs.writeFileSync(path.join(fs.mkdtempSync(os.tmpdir()), "export.csv"), "");
  await fetch("https://example.org/rates"); // => real-network
  await fetch(`http://localhost:${port}/rates`);
  process.chdir("fixtures"); // => leaked-global-state
});

describe("with a mocked client", () => {
  beforeEach(() => {
    global.fetch = jest.fn();
  });

  it("stays at home", async () => {
    await fetch("https://example.org/rates");
  });
});

test("takes data for no limit", async () => {
  expect(client.call).toHaveBeenCalledWith("find", { timeout: 50 });
  await expect(stream).not.toEmit({ timeout: 50 });
});

describe("with a hook that clears", () => {
  afterEach(() => {
    delete process.env.TIER;
  });

  it("sets the same key in another way", () => {
    process.env["TIER"] = "gold";
  });
});
