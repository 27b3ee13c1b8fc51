// Numbers as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, maximumFractionDigits: 2 });

export function count(number) {
  return whole.format(number);
}

export function rate(perSecond) {
  if (perSecond > 0 && perSecond < 0.1) return "<0.1";
  return perSecond >= 100 ? count(perSecond) : String(Number(perSecond.toFixed(1)));
}

export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const step = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  return `${short.format(size / 1024 ** step)} ${units[step]}`;
}

// The two largest units, rounded down.
export function duration(seconds) {
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
  const first = units.findIndex(([size]) => seconds >= size);
  if (first < 0) return "0 s";
  const [[size, name], smaller] = units.slice(first);
  const rest = smaller ? Math.floor((seconds % size) / smaller[0]) : 0;
  return `${Math.floor(seconds / size)} ${name}${rest > 0 ? ` ${rest} ${smaller[1]}` : ""}`;
}

export function lag(seconds) {
  if (seconds >= 0.001 && seconds < 1) return `${Math.floor(seconds * 1000)} ms`;
  return seconds >= 1 && seconds < 10 ? `${Number(seconds.toFixed(1))} s` : duration(seconds);
}

export function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}
