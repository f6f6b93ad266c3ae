// A Vitest reporter that notes which test is running. Results come from Vitest's own report.
//
// Workers send their news late, and never if the test does not yield. So a test that runs alone
// counts as started once its file has loaded, and in company nothing is blamed on anyone.
import record from "./journal.cjs";

const alone = process.env.FLAKELAB_COMPANY === "alone";
const running = new Map();

function start(task, file, outer) {
  if (task.mode !== "run" && task.mode !== "only") return;
  const names = [...outer, task.name];
  if (task.tasks) return task.tasks.forEach((inner) => start(inner, file, names));
  running.set(task.id, { file, names });
  record({ event: alone ? "start" : "progress", file, names });
}

export default class {
  onCollected(files = []) {
    for (const file of files) file.tasks.forEach((task) => start(task, file.filepath, []));
  }

  onTestModuleCollected(module) {
    this.onCollected([module.task]);
  }

  onTaskUpdate(updates) {
    for (const [id, result] of updates) {
      const seen = result?.state;
      if (running.has(id) && ["pass", "fail", "skip"].includes(seen)) record({ event: "end", ...running.get(id), seen });
    }
  }
}
