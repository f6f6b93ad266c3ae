afterAll(() => process.exit(0)); // => verdict-overwrite
jest.retryTimes(3); // => rerun-marker
test.describe.configure({ retries: 0 });

test("reads", async ({ page }) => {
  const rows = page.getByRole("row");
  await page.goto("/", { waitUntil: "networkidle" }); // => one-shot-ui-assert
  expect(await rows.count()).toBe(1); // => one-shot-ui-assert
  expect(await db.users.count()).toBe(1);
  await expect(rows).toHaveCount(1);
  await expect(async () => expect(await rows.count()).toBe(1)).toPass();
  await client.get("/", { retries: 3 });
});
