// A node:test reporter that writes results in the journal's form. The built-in JUnit reporter loses errors in hooks.
import journal from "./journal.cjs";
import start from "./node_start.cjs";
import suite from "./suite.cjs";

const file = process.env.FLAKELAB_TEST_FILE;

// Any other type of failure is a plain `fail`.
const OUTCOMES = { cancelledByParent: "unknown", testAborted: "unknown", testTimeoutFailure: "timeout" };

function resultOf(type, { skip, todo, details }) {
  if (skip !== undefined || todo !== undefined) {
    return { outcome: "skip", message: typeof skip === "string" ? skip : "" };
  }
  if (type === "test:pass") return { outcome: "pass" };
  const error = details?.error;
  const cause = error?.cause ?? error;
  return {
    outcome: OUTCOMES[error?.failureType] ?? "fail",
    message: String(cause?.message ?? cause),
    detail: String(cause?.stack ?? cause),
  };
}

// The record for a test or a suite that has ended. A suite has one only if something of its own failed.
function recordOf(type, data, outerTitles) {
  const result = resultOf(type, data);
  // Node reports a failed hook at the top of a file as a test that is named after the file.
  if (data.details?.type !== "suite" && data.name !== file) {
    const names = [...outerTitles, data.name];
    return { event: "end", file, names, duration_ms: data.details?.duration_ms, ...result };
  }
  if (type === "test:fail" && data.details.error?.failureType !== "subtestsFailed") {
    return { event: "error", message: `${data.name}: ${result.message}` };
  }
  return undefined;
}

// Node exits with 1 for a failed test and for an unhandled error alike. It fails for an error in a listener of `exit`
// only if no exit code is set, so 0 would hide that.
function forgiveFailedTests() {
  if (process.exitCode === 1 && start.unhandledErrors.size === 0) process.exitCode = undefined;
}

// eslint-disable-next-line require-yield -- Node prints what a reporter yields, and this one has nothing to print.
export default async function* (events) {
  const titles = [];
  let hasFailedTest = false;
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:fail") {
      hasFailedTest ||= data.todo === undefined;
      // An error that Node has blamed on a test is accounted for.
      start.unhandledErrors.delete(data.details?.error?.cause);
    }
    // With `--test-force-exit`, Node 20 may exit before the last event.
    if (suite.isWholeRun && hasFailedTest) forgiveFailedTests();
    if (type !== "test:pass" && type !== "test:fail") continue;
    const record = recordOf(type, data, titles.slice(0, data.nesting));
    if (record) journal.report(record);
  }
  for (const error of start.unhandledErrors) journal.recordUnhandled(error);
}
