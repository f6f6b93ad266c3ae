// A Vitest reporter that notes which test is running, and the unhandled errors that Vitest's own report leaves out.
//
// Workers send their news late, and never if the test does not yield. So a test that runs alone counts as started once
// its file has loaded. With a whole file or suite, no test counts as started, and none is blamed for a hang or a crash.
import journal from "./journal.cjs";

const EVENT_ON_LOAD = process.env.FLAKELAB_STARTS_ON_LOAD ? "start" : "progress";
const FINAL_STATES = ["pass", "fail", "skip"];

export default class {
  testsById = new Map();

  onInit(vitest) {
    this.vitest = vitest;
  }

  // Vitest 1 to 3 call this.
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

  // Vitest 1 to 3 call this.
  onFinished(_files, unhandledErrors = []) {
    if (this.vitest.config.dangerouslyIgnoreUnhandledErrors) return;
    for (const error of unhandledErrors) journal.recordUnhandled(error);
  }

  // Vitest 3 and later call this.
  onTestRunEnd(modules, unhandledErrors) {
    this.onFinished(modules, unhandledErrors);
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
