// Loaded into every Node process of the own command. In a test runner, it asks for the JSON report,
// so the project's scripts run as they are written.
const fs = require("fs");
const path = require("path");

const report = path.join(process.env.TRIAL_REPORTS ?? "", `${process.pid}.json`);

/** @type {[program: RegExp, options: string[]][]} */
const RUNNERS = [
  [/\/jest(-cli)?\/bin\/jest\.js$/, ["--json", `--outputFile=${report}`]],
  [/\/vitest\/vitest\.mjs$/, ["--reporter=default", "--reporter=json", `--outputFile=${report}`]],
  [/\/mocha\/bin\/_?mocha(\.js)?$/, ["--reporter=json", `--reporter-option=output=${report}`]],
  [/\/(@playwright\/test|playwright)\/cli\.js$/, ["--reporter=list,json"]],
];

const script = process.argv[1];
// A runner that a test starts is that test's business, and is left alone.
if (!process.env.TRIAL_INSIDE_RUNNER && script && fs.existsSync(script)) {
  const runner = RUNNERS.find(([program]) => program.test(fs.realpathSync(script)));
  if (runner) {
    process.argv.push(...runner[1]);
    process.env.TRIAL_INSIDE_RUNNER = "1";
    process.env.PLAYWRIGHT_JSON_OUTPUT_NAME = report;
  }
}
