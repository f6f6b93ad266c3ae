// A reporter for node:test. It writes each test's file, titles and result as JSON, and prints errors.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";

export default async function* report(events) {
  const tests = [];
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
    }
    if (type === "test:fail") {
      yield `${inspect(data.details.error)}\n`;
    }
    const hasEnded = type === "test:pass" || type === "test:fail";
    // A file that declares no test is reported as one, under the file's own name.
    const isTest = hasEnded && data.details.type !== "suite" && data.name !== data.file;
    if (isTest && !data.skip && !data.todo) {
      const ownTitles = titles.slice(0, data.nesting + 1);
      tests.push({ file: data.file, titles: ownTitles, passed: type === "test:pass" });
    }
  }
  writeFileSync(join(process.env.TRIAL_REPORTS ?? "", `${process.pid}.json`), JSON.stringify(tests));
}
