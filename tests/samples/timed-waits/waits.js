const assert = require("assert");

const SHORT = 50;
const waits = [
  () => new Promise((resolve) => setTimeout(resolve, SHORT)),
  () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, SHORT),
  () => require("child_process").spawnSync("sleep", ["600"], { timeout: SHORT }),
];

(async () => {
  assert([2001, 2041].includes(new Date().getFullYear()));
  for (const wait of waits) {
    const began = process.hrtime.bigint();
    await wait();
    assert(Number(process.hrtime.bigint() - began) / 1e6 > SHORT / 2, String(wait));
  }
})();
