// A seeded shuffle, for the frameworks and versions that have none.

// The constants of the MINSTD generator. A stored seed must always give the same order, so they never change.
const MULTIPLIER = 48271;
const MODULUS = 2147483647;

// Gives a function that shuffles one list after another in place.
function shuffler(seed) {
  // A state of 0 would never change.
  let state = seed % MODULUS || MODULUS - 1;
  return (list) => {
    for (let last = list.length - 1; last > 0; last--) {
      state = (state * MULTIPLIER) % MODULUS;
      const other = state % (last + 1);
      [list[last], list[other]] = [list[other], list[last]];
    }
  };
}

module.exports = { shuffler };
