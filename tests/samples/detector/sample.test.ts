import { setTimeout as nap } from "node:timers/promises";

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const ROW = "tr:nth-child(2)";

describe("waits", () => {
  it("really, unlike sleep(5)", async () => {
    await sleep(50); // => hard-sleep
    await nap(50); // => hard-sleep
    await new Promise((done) => setTimeout(() => done(), 50)); // => hard-sleep
    await new Promise((done) => setTimeout(done));
    await Promise.race([work(), sleep(5000)]);
    while (!ready()) await sleep(5);
    server.use(async () => await sleep(5)); // => hard-sleep low
    cy.wait("@orders");
    cy.wait(500); // => hard-sleep
  });
});

describe("under fake timers", () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  it("does not wait", async () => {
    await sleep(50);
    expect(stamp()).toBe(Date.now());
  });

  it("puts them back", async () => {
    jest.useRealTimers();
    await sleep(50); // => hard-sleep
  });
});

test("selectors", async ({ page }) => {
  await page.locator(ROW).click(); // => brittle-selector
  cy.get("li")
    .eq(2) // => brittle-selector
    .click();
  await page.locator("(//a)[3]").click(); // => brittle-selector
  await page.locator("//a[@data-testid='x']").first().click();
  await page.locator('//input[@name="items[2]"]').click();
  cy.get("a").click().wait(500); // => hard-sleep
  expect(status).to.eq(200);
  expect(compile("li:nth-child(2)")).toBe("li:nth-child(2)");
});

test("chance and the clock", () => {
  use(`${Math.random()}`); // => unseeded-random
  use(Math.random() >= 0 ? skip : run);
  vi.spyOn(Math, "random").mockReturnValue(0.5);
  use(Math.random());
  const start = performance.now();
  expect(performance.now() - start).toBeLessThan(50); // => time-dependency
  expect(performance.now() - start).toBeGreaterThan(50);
  expect(performance.now() - start).not.toBeGreaterThan(50); // => time-dependency
  expect(year()).toBe(new Date().getFullYear()); // => time-dependency
  expect(year()).toBe(new Date(0).getFullYear());
  expect(isDate(new Date())).toBe(true);
});

test("types only", () => {
  expectTypeOf(Math.random() > 0.5 ? 1 : "a").toEqualTypeOf<1 | "a">();
});
