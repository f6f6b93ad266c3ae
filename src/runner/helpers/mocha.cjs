// Mocha root hooks that note which test is running, and shuffle on request.
const record = require("./journal.cjs");

let state = Number(process.env.FLAKELAB_SEED || 0);

function shuffle(suite) {
  for (const list of [suite.tests, suite.suites]) {
    for (let i = list.length - 1; i > 0; i--) {
      state = (state * 48271) % 2147483647;
      const j = state % (i + 1);
      [list[i], list[j]] = [list[j], list[i]];
    }
  }
  suite.suites.forEach(shuffle);
}

const note = (event, test) => record({ event, file: test.file, names: test.titlePath(), seen: test.state?.slice(0, 4) });

exports.mochaHooks = {
  beforeAll() {
    if (state) shuffle(this.test.parent);
  },
  beforeEach() {
    note("start", this.currentTest);
  },
  afterEach() {
    note("end", this.currentTest);
  },
};
