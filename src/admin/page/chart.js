// One value over time. Points are [the service's uptime, value], and a null value leaves a gap.

import { duration } from "./amounts.js";
import { fromTemplate, setText } from "./dom.js";

// The viewBox.
const WIDTH = 1000;
const HEIGHT = 100;

export function decimalCeiling(peak) {
  const power = 10 ** Math.floor(Math.log10(Math.max(peak, 1)));
  return power * [1, 2, 3, 5, 10].find((step) => step * power >= peak);
}

export function timeCeiling(peak) {
  const steps = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200];
  return steps.find((step) => step >= peak) ?? decimalCeiling(peak / 86400) * 86400;
}

function stretches(points) {
  const all = [[]];
  for (const point of points) {
    if (point[1] === null) all.push([]);
    else all.at(-1).push(point);
  }
  return all.filter((stretch) => stretch.length > 0);
}

export class Chart {
  #figure = fromTemplate("chart");
  #kind;
  #data;
  // How far across the plot the pointer is, from 0 to 1.
  #pointer = null;

  // `kind` has a title, and the functions `format` and `ceiling`.
  constructor(parent, kind) {
    this.#kind = kind;
    parent.append(this.#figure);
    const plot = this.#part("svg");
    const point = (share) => {
      this.#pointer = share;
      this.#showValue();
    };
    plot.addEventListener("pointermove", (event) => {
      const box = plot.getBoundingClientRect();
      point((event.clientX - box.left) / box.width);
    });
    plot.addEventListener("pointerleave", () => point(null));
  }

  // Shows the `span` seconds before `now`.
  update(points, now, span) {
    this.#data = { points, now, span };
    const { title, format } = this.#kind;
    const peak = Math.max(0, ...points.map(([, value]) => value ?? 0));
    const ceiling = this.#kind.ceiling(peak);
    let line = "";
    let area = "";
    for (const stretch of stretches(points)) {
      const corners = stretch.map(([at, value]) => `${this.#x(at)},${(HEIGHT * (1 - value / ceiling)).toFixed(1)}`);
      // The step of no length makes a dot of a lone point.
      line += `M${corners.join("L")}h0`;
      area += `M${this.#x(stretch[0][0])},${HEIGHT}L${corners.join("L")}V${HEIGHT}Z`;
    }
    this.#part(".line").setAttribute("d", line);
    this.#part(".area").setAttribute("d", area);
    const words = line ? `at most ${format(peak)}` : "no values";
    this.#part("svg").setAttribute("aria-label", `${title} over the last ${duration(span)}: ${words}`);
    setText(this.#part(".ceiling"), format(ceiling));
    setText(this.#part(".from"), `${duration(span)} ago`);
    this.#showValue();
  }

  #part(selector) {
    return this.#figure.querySelector(selector);
  }

  #x(at) {
    const { now, span } = this.#data;
    return (WIDTH * Math.max(0, 1 - (now - at) / span)).toFixed(1);
  }

  // The newest value, or the one under the pointer.
  #showValue() {
    const { points, now, span } = this.#data;
    const isPointing = this.#pointer !== null && points.length > 0;
    const distance = ([at]) => Math.abs(now - span * (1 - this.#pointer) - at);
    const [at, value] = isPointing
      ? points.reduce((best, point) => (distance(point) < distance(best) ? point : best))
      : (points.at(-1) ?? [now, null]);
    setText(this.#part(".title"), isPointing ? `${duration(now - at)} ago` : this.#kind.title);
    setText(this.#part(".value"), value === null ? "unknown" : this.#kind.format(value));
    this.#part(".cursor").setAttribute("d", isPointing ? `M${this.#x(at)},0V${HEIGHT}` : "");
  }
}
