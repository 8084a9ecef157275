// The twin of _watch.lox. It prints only the longest gap.
let last = performance.now(), worst = 0, seed = 1;

exports.bytes = Number(process.argv[2]) * 1e6;

exports.tick = (pass) => {
  if (pass % 100 !== 0) return;
  const now = performance.now();
  worst = Math.max(worst, now - last);
  last = now;
};

exports.report = () => {
  exports.tick(0);
  console.log(worst.toFixed(1));
};

exports.random = (below) => {
  seed = seed * 16807 % 2147483647;
  return seed % below;
};
