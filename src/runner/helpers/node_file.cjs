// Loaded into each process that `node --test` starts for a file. It runs the file as a rerun would, with our reporter,
// because the events that Node passes up do not say which file they came from.
const { spawnSync } = require("node:child_process");
const { readFileSync, existsSync } = require("node:fs");
const { relative, resolve } = require("node:path");
const { report } = require("./journal.cjs");
const { admits } = require("./suite.cjs");

// Returns whether the file went well, apart from its failed tests.
function run(file) {
  const { NODE_TEST_CONTEXT, FLAKELAB_REPORT, ...inherited } = process.env;
  const ownReport = `${FLAKELAB_REPORT}.${process.pid}`;
  const env = { ...inherited, FLAKELAB_REPORT: ownReport, FLAKELAB_FILE: file, FLAKELAB_TEST_FILE: file };
  const options = process.execArgv.filter((option) => !option.includes(__filename));
  const helpers = [`--require=${__dirname}/node_start.cjs`, `--test-reporter=${__dirname}/node_report.mjs`];
  const argv = [...options, ...helpers, ...process.argv.slice(1)];
  const { status, signal } = spawnSync(process.execPath, argv, { env, stdio: "inherit" });

  const lines = existsSync(ownReport) ? readFileSync(ownReport, "utf8").split("\n") : [];
  // The last line is empty, or half of a record.
  const records = lines.slice(0, -1).map((line) => JSON.parse(line));
  for (const record of records) report(record);
  if (status !== 0 && !records.some((record) => record.event === "error")) {
    const ending = signal ?? `exit code ${status}`;
    report({ event: "error", message: `${relative("", file)} failed outside its tests, with ${ending}` });
  }
  return status === 0;
}

if (process.env.NODE_TEST_CONTEXT && process.argv[1]) {
  const file = resolve(process.argv[1]);
  const hasGoneWell = !admits(file) || run(file);
  process.exit(hasGoneWell ? 0 : 1);
}
