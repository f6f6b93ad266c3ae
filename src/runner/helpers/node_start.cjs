// Loaded before a node:test file, to note which test is running. A reporter hears of a start
// too late if the test crashes or never yields.
const { beforeEach, afterEach } = require("node:test");
const { isMainThread } = require("node:worker_threads");
const record = require("./journal.cjs");

const file = process.env.FLAKELAB_FILE;
const note = (event, test) => record({ event, file, names: (test.fullName ?? test.name).split(" > ") });

// A test's own workers and forks inherit the option that loads this.
delete process.env.FLAKELAB_FILE;
if (file && isMainThread) {
  beforeEach((test) => note("start", test));
  afterEach((test) => note("end", test));
}
