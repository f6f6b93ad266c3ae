// Finds an attempt's tests in a framework's tree of groups and tests, and says in which order they are to run.
//
// A group is never split, so its once-only hooks run once, around all its tests.
const { realPathOf } = require("./callers.cjs");

// The ranks of the tests that nobody has asked for. A filter skips nearly all of them, and the rest keep their side.
const EARLIER = -1;
const LATER = Number.MAX_SAFE_INTEGER;

/**
 * How to read a framework's tree. `childrenOf` gives nothing for a test.
 * @typedef {{ childrenOf: (node: any) => any[] | undefined, titleOf: (node: any) => string, fileOf: (test: any) => string }} Tree
 */

class Lineup {
  /** Each test with its name and the groups around it, in their usual order. */
  entries = [];
  /** The judged test and the groups around it. A title with placeholders may stand for several tests. */
  judged = new Set();
  /** The other tests that were asked for, and the groups around them. */
  others = new Set();
  ranks = new Map();
  hasTestStarted = false;

  /**
   * @param {Tree} tree
   * @param {import("./attempt.cjs").Conditions} conditions
   */
  constructor(root, tree, conditions) {
    const { test, other_tests: otherTests } = conditions;
    this.tree = tree;
    this.list(root, []);
    const byFile = namedByFile(this.entries, tree);
    const find = (wanted) => entriesOf(wanted, byFile.get(realPathOf(wanted.file)) ?? new Map());

    // The judged test comes last, unless it has a place among the others.
    const ownPlace = otherTests.findIndex((other) => other.file === test.file && other.name === test.name);
    if (ownPlace < 0) for (const entry of find(test)) this.rank(entry, otherTests.length, this.judged);
    otherTests.forEach((other, position) => {
      const entries = find(other).filter((entry) => !this.judged.has(entry.test));
      for (const entry of entries) this.rank(entry, position, position === ownPlace ? this.judged : this.others);
    });
    let rank = EARLIER;
    for (const entry of this.entries) {
      if (this.judged.has(entry.test)) rank = LATER;
      this.rank(entry, rank, new Set());
    }
  }

  list(node, groups) {
    const children = this.tree.childrenOf(node);
    if (children) {
      for (const child of children) this.list(child, [...groups, node]);
      return;
    }
    // The outermost group is the file or the whole suite, and is no part of a name.
    const titles = [...groups.slice(1), node].map(this.tree.titleOf);
    this.entries.push({ test: node, groups, name: titles.filter(Boolean).join("::") });
  }

  // A group has the first rank that any of its tests gets.
  rank({ test, groups }, rank, members) {
    for (const node of [...groups, test]) {
      members.add(node);
      if (!this.ranks.has(node)) this.ranks.set(node, rank);
    }
  }

  // The children of a group, with the other tests first and the judged one after them.
  sorted(children) {
    const rankOf = (node) => this.ranks.get(node) ?? LATER;
    return [...children].sort((one, other) => rankOf(one) - rankOf(other));
  }

  otherTests() {
    return this.entries.map((entry) => entry.test).filter((test) => this.others.has(test));
  }

  // Where the ways to the judged test and to another part: that group's children, and the child on each way.
  fork(otherTest) {
    const { groups } = this.entries.find((entry) => entry.test === otherTest);
    const way = [...groups, otherTest];
    const depth = way.findIndex((node) => !this.judged.has(node));
    const siblings = this.tree.childrenOf(way[depth - 1]) ?? [];
    return { siblings, own: siblings.find((node) => this.judged.has(node)), other: way[depth] };
  }

  // Tells the search for leaks that a group or a test is about to run its set-up.
  announce(node, leaks) {
    if (this.hasTestStarted) return;
    if (this.judged.has(node)) {
      leaks.beforeOwnCode();
      this.hasTestStarted = !this.tree.childrenOf(node);
    } else if (this.others.has(node)) {
      leaks.beforeOtherCode();
    }
  }
}

// For each file, its tests by the names that their IDs have. The second test called `adds` is `adds #2`.
function namedByFile(entries, tree) {
  const byFile = new Map();
  for (const entry of entries) {
    const file = tree.fileOf(entry.test);
    const named = byFile.get(file) ?? new Map();
    let name = entry.name;
    for (let number = 2; named.has(name); number++) name = `${entry.name} #${number}`;
    byFile.set(file, named.set(name, entry));
  }
  return new Map([...byFile].map(([file, named]) => [realPathOf(file), named]));
}

function entriesOf({ name, pattern }, named) {
  if (named.has(name)) return [named.get(name)];
  const expression = new RegExp(pattern);
  return [...named.values()].filter((entry) => expression.test(entry.name));
}

module.exports = { Lineup };
