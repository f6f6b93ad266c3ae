// Delays what a line of the project starts. I/O ends late, as on a slow disk or network. Before a timer is started, the
// whole process stalls. No timer and no promise is ever put off, since their order is guaranteed.
const { ChildProcess } = require("node:child_process");
const crypto = require("node:crypto");
const dns = require("node:dns");
const fs = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const { syncBuiltinESMExports } = require("node:module");
const { Socket } = require("node:net");
const timers = require("node:timers");
const promisedTimers = require("node:timers/promises");
const zlib = require("node:zlib");
const { Plan } = require("./delays_plan.cjs");

// A test may replace this with a fake.
const { setTimeout: later } = timers;

const FILE_OPERATIONS = Object.keys(fs).filter((name) => `${name}Sync` in fs && name !== "glob");
const CRYPTO_OPERATIONS = ["pbkdf2", "scrypt", "randomBytes", "generateKeyPair"];
const ZLIB_OPERATIONS = ["gzip", "gunzip", "deflate", "inflate", "brotliCompress", "brotliDecompress"];

/**
 * What is left to do about the operation that is being started. Node builds many from others, which count as one hit.
 * @typedef {{ ms: number, hold?: string, holder?: Function }} Pause
 */

function stall(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

// Keeps back the next data that a stream receives, and all that follows it, in order.
function holdIncoming(stream, ms) {
  if (!stream || Object.hasOwn(stream, "push")) return;
  const held = [];
  const release = () => {
    delete stream.push;
    for (const chunk of held) stream.push(...chunk);
    // This is how Node itself makes a stream that nobody reads notice its end.
    stream.read(0);
  };
  stream.push = (...chunk) => {
    if (held.push(chunk) === 1) later(release, ms);
    return true;
  };
}

// Makes a method of one object begin late.
function postpone(owner, name, ms) {
  const method = owner?.[name];
  if (method) owner[name] = (...details) => void later(() => method.apply(owner, details), ms);
}

function lengthOfTimer(length) {
  return typeof length === "number" ? Math.round(length) : "";
}

class Delays {
  /** Each puts back something that has been replaced. */
  undoings = [];
  /** @type {Pause | undefined} */
  current = undefined;

  constructor(planFile) {
    this.plan = new Plan(planFile);
  }

  // `around` gets a function that makes the real call, the call's pause, its arguments and its `this`.
  // A proxy keeps what is attached to a function, such as its form for `util.promisify`.
  replace(owner, name, hold, around, positionOfLength = -1) {
    const original = owner[name];
    if (typeof original !== "function") return;
    const apply = (target, self, details) => {
      const call = (actual = details) => Reflect.apply(target, self, actual);
      // Printing is no I/O that a test waits for.
      if (self?._isStdio) return call();
      const timerMs = lengthOfTimer(details[positionOfLength]);
      const pause = this.current ?? { ms: this.plan.takeHit(apply, hold, timerMs), hold };
      const isDue = pause.ms > 0 && pause.hold === hold;
      return this.during(pause, () => (isDue ? around(call, pause, details, self) : call()));
    };
    const proxy = new Proxy(original, { apply });
    // Some of Node's own functions are read-only.
    if (!Reflect.set(owner, name, proxy)) return;
    this.undoings.push(() => owner[name] === proxy && (owner[name] = original));
  }

  during(pause, action) {
    const outer = this.current;
    this.current = pause;
    try {
      return action();
    } finally {
      this.current = outer;
    }
  }

  // The innermost operation is the one that is held, so `writeFile` writes late and does not only say so late.
  delayCallback(owner, name) {
    this.replace(owner, name, "late", (call, pause, details) => {
      const callback = details.at(-1);
      if (typeof callback !== "function") return call();
      const held = (...results) =>
        pause.holder === held ? later(callback, pause.ms, ...results) : callback(...results);
      pause.holder = held;
      return call([...details.slice(0, -1), held]);
    });
  }

  delayPromise(owner, name) {
    this.replace(owner, name, "late", async (call, pause) => {
      await new Promise((resolve) => later(resolve, pause.ms));
      return this.during({ ms: 0 }, call);
    });
  }

  // The call copies its options at once, and the caller may change them afterwards. So only the answer is held.
  delayFetch() {
    this.replace(globalThis, "fetch", "late", (call, pause) => {
      const wait = () => new Promise((resolve) => later(resolve, pause.ms));
      return Promise.resolve(this.during({ ms: 0 }, call)).finally(wait);
    });
  }

  // `hold` gets what the call has returned, its `this`, and the milliseconds.
  delayEvents(owner, name, hold) {
    this.replace(owner, name, "late", (call, pause, _details, self) => {
      const result = this.during({ ms: 0 }, call);
      hold(result, self, pause.ms);
      return result;
    });
  }

  stallBeforeTimer(owner, name, positionOfLength) {
    const around = (call, pause) => {
      stall(pause.ms);
      return this.during({ ms: 0 }, call);
    };
    this.replace(owner, name, "stall", around, positionOfLength);
  }

  start() {
    for (const name of FILE_OPERATIONS) {
      this.delayCallback(fs, name);
      this.delayPromise(fs.promises, name);
    }
    for (const name of CRYPTO_OPERATIONS) this.delayCallback(crypto, name);
    for (const name of ZLIB_OPERATIONS) this.delayCallback(zlib, name);
    this.delayCallback(dns, "lookup");
    this.delayPromise(dns.promises, "lookup");
    this.delayFetch();
    this.delayStreams();
    this.delayTimers();
    syncBuiltinESMExports();
  }

  delayStreams() {
    for (const name of ["createReadStream", "createWriteStream"]) {
      this.delayEvents(fs, name, (stream, _fs, ms) => postpone(stream, "_construct", ms));
    }
    for (const name of ["connect", "write"]) {
      this.delayEvents(Socket.prototype, name, (_result, socket, ms) => holdIncoming(socket, ms));
    }
    // Data is written at once, but the other side may learn late that there is no more.
    this.replace(Socket.prototype, "end", "late", (call, pause, _details, socket) => {
      postpone(socket, "_final", pause.ms);
      return this.during({ ms: 0 }, call);
    });
    const holdResponse = (request, _module, ms) => request.once("socket", (socket) => holdIncoming(socket, ms));
    for (const client of [http, https]) {
      for (const name of ["request", "get"]) this.delayEvents(client, name, holdResponse);
    }
    this.delayEvents(ChildProcess.prototype, "spawn", (_result, child, ms) => {
      for (const stream of [child.stdout, child.stderr]) holdIncoming(stream, ms);
      postpone(child._handle, "onexit", ms);
    });
  }

  delayTimers() {
    for (const owner of [globalThis, timers]) {
      for (const name of ["setTimeout", "setInterval"]) this.stallBeforeTimer(owner, name, 1);
      this.stallBeforeTimer(owner, "setImmediate");
    }
    this.stallBeforeTimer(Socket.prototype, "setTimeout");
    this.stallBeforeTimer(promisedTimers, "setTimeout", 0);
  }

  stop() {
    for (const undo of this.undoings) undo();
    syncBuiltinESMExports();
    // A module that is still loaded may have kept a proxy.
    this.current = { ms: 0 };
    this.plan.close();
  }
}

// Applies a plan from now on, and gives a function that ends that.
function startDelays(planFile) {
  const delays = new Delays(planFile);
  delays.start();
  return () => delays.stop();
}

module.exports = { startDelays };
