// Finds the line of the project that has led to a call, and says how long that call is to be held.
//
// runner/delays.rs describes the plan and the report.
const { closeSync, openSync, readFileSync, writeSync } = require("node:fs");
const { isOfTool, projectFileOf } = require("./callers.cjs");

// A test may replace this with a fake.
const nanoseconds = process.hrtime.bigint;

// A request may pass through several libraries on its way from the project to Node.
const STACK_DEPTH = 40;
const FRAME = /^\s*at (?:async )?(?:.*? \()?(.+?):(\d+):\d+\)?$/;
// What these do on behalf of a line, such as loading a module or timing a test, is no part of the test.
const RUNNERS = /^node:internal\/(test_runner|modules)\/|\/node_modules\/(@jest\/|jest-(?!mock))/;

// The formatted stack is the one that has the runner's source maps applied.
function framesUpTo(callee) {
  const holder = { stack: "" };
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = STACK_DEPTH;
  Error.captureStackTrace(holder, callee);
  Error.stackTraceLimit = stackTraceLimit;
  return String(holder.stack).split("\n").slice(1);
}

class Plan {
  /** For each `LINE\tFILE`, how many milliseconds each of its first hits is held. */
  pauses = new Map();
  hits = new Map();
  ownFiles = new Map();

  constructor(planFile) {
    const [report, root, tracedHits, ...entries] = readFileSync(planFile, "utf8").trimEnd().split("\n");
    this.root = root;
    this.noPauses = new Array(Number(tracedHits)).fill(0);
    for (const entry of entries) {
      const [pauses, ...place] = entry.split("\t");
      this.pauses.set(place.join("\t"), pauses.split(",").map(Number));
    }
    this.report = openSync(report, "a");
    this.stacks = openSync(`${report}.stacks`, "a");
  }

  close() {
    closeSync(this.report);
    closeSync(this.stacks);
  }

  // Reports the hit of the line that has called `callee`, and gives the milliseconds for which to hold it.
  takeHit(callee, hold, timerMs) {
    const frames = framesUpTo(callee);
    const place = this.placeIn(frames);
    const pauses = place ? (this.pauses.get(place) ?? this.noPauses) : [];
    const hit = this.hits.get(place) ?? 0;
    if (hit >= pauses.length) return 0;
    this.hits.set(place, hit + 1);
    if (pauses[hit] === 0 && this.noPauses.length === 0) return 0;
    const fields = [nanoseconds() / 1000n, hold, pauses[hit], timerMs, place, "the event loop"];
    writeSync(this.report, `${fields.join("\t")}\n`);
    if (pauses[hit] > 0) this.keepStack(frames);
    return pauses[hit];
  }

  // An event loop that waits for ever has no stack, so a hang is shown with those of the calls that were held.
  keepStack(frames) {
    const ownFrames = frames.filter((frame) => !frame.includes("node:"));
    const heading = "The event loop keeps no stack while it waits. This call had been held:";
    writeSync(this.stacks, `${[heading, ...ownFrames].join("\n")}\n`);
  }

  placeIn(frames) {
    for (const frame of frames) {
      const [, script, line] = FRAME.exec(frame) ?? [];
      if (!script) continue;
      if (isOfTool(script) || RUNNERS.test(script)) return undefined;
      if (!this.ownFiles.has(script)) this.ownFiles.set(script, projectFileOf(script, this.root));
      const file = this.ownFiles.get(script);
      if (file) return `${line}\t${file}`;
    }
    return undefined;
  }
}

module.exports = { Plan };
