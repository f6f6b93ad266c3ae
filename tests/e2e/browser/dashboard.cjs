// Opens a dashboard in Chromium, sorts and filters it, and prints what it saw as JSON.
const { chromium } = require("@playwright/test");

(async () => {
  const [file, executablePath] = process.argv.slice(2);
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage();
  const trouble = [];
  page.on("request", (request) => request.url().startsWith("file:") || trouble.push(request.url()));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.message));
  await page.goto(`file://${file}`);

  const names = () => page.locator("#flakes tbody tr:visible td:first-child").allTextContents();
  const seen = { trouble, injected: await page.locator("main img, main b, main script").count(), grounds: [] };
  await page.click("#flakes th >> text=Test");
  seen.ascending = await names();
  await page.click("#flakes th >> text=Test");
  seen.descending = await names();
  seen.stories = [await page.locator(".story:visible").count()];
  await page.click("#flakes a >> text=plain");
  seen.stories.push((await page.locator(".story:visible pre").textContent()).split(" ")[0]);
  await page.setViewportSize({ width: 360, height: 740 });
  seen.fitsPhone = await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth);
  await page.fill("input", "ONERROR");
  seen.filtered = await names();
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    seen.grounds.push(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  seen.points = await page.locator("#coverage circle").count();
  console.log(JSON.stringify(seen));
  await browser.close();
})();
