// Only a running test loads this.
const cache = {};
module.exports = cache;
