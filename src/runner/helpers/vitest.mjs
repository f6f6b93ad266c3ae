// A Vitest reporter that notes which test is running, and the unhandled errors that Vitest's own report leaves out.
//
// Workers send their news late, and never if the test does not yield. So a test that runs alone counts as started once
// its file has loaded. With a whole file or suite, no test counts as started, and none is blamed for a hang or a crash.
import attempts from "./attempt.cjs";
import journal from "./journal.cjs";
import suite from "./suite.cjs";
import { configsOf, pathOf, prepareAttempt } from "./vitest_attempt.mjs";
import loadOwnReporters from "./vitest_reporters.mjs";
import { stayWarm } from "./vitest_warm.mjs";

const EVENT_ON_LOAD = process.env.FLAKELAB_STARTS_ON_LOAD ? "start" : "progress";
const FINAL_STATES = ["pass", "fail", "skip"];

// Makes the project's own sequencer drop the files that are not to run.
function filterFiles({ sequence }) {
  sequence.sequencer = class extends sequence.sequencer {
    sort(files) {
      return super.sort(files.filter((file) => suite.admits(pathOf(file))));
    }
  };
}

// Before Vitest 1, each threshold was an option by itself.
function dropThresholds(coverage) {
  for (const option of ["thresholds", "lines", "functions", "branches", "statements", "100"]) delete coverage[option];
}

function tasksIn(task) {
  return [task, ...(task.tasks ?? []).flatMap(tasksIn)];
}

// Vitest's report does not say in which of the config's projects a test ran.
function markProjects(files) {
  const variants = suite.variantsOf(files.map((file) => ({ file: file.filepath, project: file.projectName })));
  files.forEach((file, index) => {
    for (const task of tasksIn(file)) task.meta = { ...task.meta, flakelabVariant: variants[index] };
  });
}

// The errors of files and groups, as from an `afterAll` or an obsolete snapshot. The report hides them behind any
// failed test of the same file.
function errorsOutsideTests(file) {
  const groups = tasksIn(file).filter((task) => task.tasks && task.result?.state === "fail");
  return groups.flatMap((group) => group.result.errors ?? []).map((error) => `${file.name}: ${error.message}`);
}

// Vitest 5 reports a file as failed if its worker died in it, which would read as if a hook had failed. The journal
// still shows which test was running.
function leaveCrashToTheTest(file) {
  for (const task of tasksIn(file)) {
    if (!FINAL_STATES.includes(task.result?.state)) task.result = { ...task.result, state: "skip" };
  }
}

// Before Vitest 2, the report has only an error's message, which does not say where the test failed.
function addStacksToMessages(files) {
  for (const test of files.flatMap(tasksIn).filter((task) => !task.tasks)) {
    for (const error of test.result?.errors ?? []) error.message = error.stack || error.message;
  }
}

export default class {
  testsById = new Map();
  mayForgive = true;

  async onInit(vitest) {
    this.vitest = vitest;
    for (const config of configsOf(vitest)) config.bail = 0;
    if (!suite.isWholeRun) {
      if (attempts.isWarm) stayWarm(vitest);
      prepareAttempt(vitest);
      return;
    }
    filterFiles(vitest.config);
    // The provider has made its own copy of the options.
    for (const coverage of [vitest.config.coverage, vitest.coverageProvider?.options ?? {}]) {
      // Otherwise a quarantined failure would keep the thresholds from being checked.
      coverage.reportOnFailure = true;
      if (suite.isPart) dropThresholds(coverage);
    }
    await this.keepOwnReporters(vitest);
  }

  // They come after this one, so an exit code that they set at the end stays.
  async keepOwnReporters(vitest) {
    const reporters = await loadOwnReporters(vitest);
    if (reporters.length === 0) return;
    // Vitest sets no exit code for a failed test until all have run, so an earlier one has another reason.
    const watcher = { onTaskUpdate: () => (this.mayForgive &&= !process.exitCode) };
    vitest.reporters.push(...reporters, watcher);
    await Promise.all(reporters.map((reporter) => reporter.onInit?.(vitest)));
  }

  // Vitest 3 and earlier call this.
  onCollected(files = []) {
    for (const file of files) {
      for (const task of file.tasks) this.recordLoaded(task, file.filepath, []);
    }
  }

  // Vitest 3 and later call this.
  onTestModuleCollected(module) {
    this.onCollected([module.task]);
  }

  onTaskUpdate(updates) {
    for (const [id, result] of updates) {
      const test = this.testsById.get(id);
      if (test && FINAL_STATES.includes(result?.state)) journal.record({ event: "end", ...test, seen: result.state });
    }
  }

  // Vitest 3 and earlier call this.
  onFinished(files = [], unhandledErrors = []) {
    markProjects(files);
    if (!this.vitest.config.dangerouslyIgnoreUnhandledErrors) unhandledErrors.forEach(journal.recordUnhandled);
    if (!this.vitest.version) addStacksToMessages(files);
    for (const message of files.flatMap(errorsOutsideTests)) journal.record({ event: "error", message });
    if (!suite.isWholeRun) {
      if (unhandledErrors.length > 0) files.forEach(leaveCrashToTheTest);
      return;
    }
    const hasFailedTest = files.flatMap(tasksIn).some((task) => !task.tasks && task.result?.state === "fail");
    const hasUnhandledError = unhandledErrors.length > 0 && !this.vitest.config.dangerouslyIgnoreUnhandledErrors;
    // Vitest fails for an error in a global teardown only if no exit code is set, so 0 would hide that.
    if (hasFailedTest && !hasUnhandledError && this.mayForgive) process.exitCode = undefined;
    // Vitest 3 comes here twice, and another reporter may set the exit code in between.
    this.mayForgive = false;
  }

  // Vitest 3 and later call this.
  onTestRunEnd(modules, unhandledErrors) {
    this.onFinished(
      modules.map((module) => module.task),
      unhandledErrors,
    );
  }

  recordLoaded(task, file, outerTitles) {
    if (task.mode !== "run" && task.mode !== "only") return;
    const names = [...outerTitles, task.name];
    if (task.tasks) {
      for (const inner of task.tasks) this.recordLoaded(inner, file, names);
      return;
    }
    this.testsById.set(task.id, { file, names });
    journal.record({ event: EVENT_ON_LOAD, file, names });
  }
}
