// A node:test reporter that writes results in the journal's form. The built-in JUnit one loses hook errors.
const file = process.env.FLAKELAB_TEST_FILE;

function result(type, { skip, todo, details }) {
  const error = details?.error;
  if (skip !== undefined || todo !== undefined) return { outcome: "skip", message: typeof skip === "string" ? skip : "" };
  if (type === "test:pass") return { outcome: "pass" };
  const cause = error?.cause ?? error;
  const outcome = { cancelledByParent: "unknown", testAborted: "unknown", testTimeoutFailure: "timeout" }[error?.failureType];
  return { outcome: outcome ?? "fail", message: String(cause?.message ?? cause), detail: String(cause?.stack ?? cause) };
}

export default async function* (events) {
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const names = [...titles.slice(0, data.nesting), data.name];
    const ended = result(type, data);
    if (data.details?.type !== "suite") {
      yield JSON.stringify({ event: "end", file, names, duration_ms: data.details?.duration_ms, ...ended }) + "\n";
    } else if (type === "test:fail" && data.details.error?.failureType !== "subtestsFailed") {
      yield JSON.stringify({ event: "error", message: `${data.name}: ${ended.message}` }) + "\n";
    }
  }
}
