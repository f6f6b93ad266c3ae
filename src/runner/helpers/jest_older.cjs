// Gives older versions of Jest what later ones have: word of a test's start, a seeded shuffle, and a fuller report.
const { currentAttempt } = require("./attempt.cjs");
const { record } = require("./journal.cjs");
const { shuffler } = require("./shuffle.cjs");

// Jest 30 has no such file, and needs no help.
const FORMATTER = /@jest[/]test-result[/]build[/]formatTestResults\.js$/;

// The outermost block is the file, and has no title of its own.
function titlesOf(entry) {
  return entry.parent ? [...titlesOf(entry.parent), entry.name] : [];
}

function shuffleBlock(block, shuffle) {
  shuffle(block.children);
  for (const child of block.children) {
    if (child.children) shuffleBlock(child, shuffle);
  }
}

function handleEvent(file, event, state) {
  if (event.name === "run_start") {
    const seed = currentAttempt().shuffle_seed;
    if (seed !== undefined) shuffleBlock(state.rootDescribeBlock, shuffler(seed));
  }
  const isFirstStep = (event.name === "hook_start" || event.name === "test_fn_start") && state.currentlyRunningTest;
  if (isFirstStep) record({ event: "start", file, names: titlesOf(state.currentlyRunningTest) });
}

function listenAsOlderJest(config) {
  require("./jest_circus.cjs").listenToNextFile(config, (_environment, file) => {
    return (event, state) => handleEvent(file, event, state);
  });
}

const wrapped = new WeakSet();

// Some versions copy only a few of a test's fields into the report, and so hide its retries and its project.
function keepFieldsInReport() {
  const path = Object.keys(require.cache).find((path) => FORMATTER.test(path));
  const formatter = path && require(path);
  if (!formatter || wrapped.has(formatter.default)) return;
  const format = formatter.default;
  formatter.default = (totals, ...others) => {
    const report = format(totals, ...others);
    report.testResults.forEach((file, fileNumber) => {
      file.assertionResults.forEach((test, testNumber) => {
        const { invocations, meta } = totals.testResults[fileNumber].testResults[testNumber];
        Object.assign(test, { invocations, meta });
      });
    });
    return report;
  };
  wrapped.add(formatter.default);
}

module.exports = { keepFieldsInReport, listenAsOlderJest };
