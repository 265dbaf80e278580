// Which part of the floor the plan shows. The world is metres with y up, and the screen is pixels with y down.

import { $ } from "./dom.js";

const MARGIN_PX = 34,
  MIN_SCALE = 0.02,
  MAX_SCALE = 600;

export const view = {
  x: 0,
  y: 0,
  scale: 50,
  width: 1,
  height: 1,
  fitted: true,
  content: [],
  onChange() {},

  toScreen([x, y]) {
    return [this.width / 2 + (x - this.x) * this.scale, this.height / 2 - (y - this.y) * this.scale];
  },

  toWorld(event) {
    const box = $("plan").getBoundingClientRect();
    const right = event.clientX - box.left - this.width / 2,
      down = event.clientY - box.top - this.height / 2;
    return [this.x + right / this.scale, this.y - down / this.scale];
  },

  move(east, north) {
    this.change({ x: this.x + east, y: this.y + north, fitted: false });
  },

  zoom(factor, [x, y] = [this.x, this.y]) {
    const scale = Math.min(Math.max(this.scale * factor, MIN_SCALE), MAX_SCALE),
      kept = this.scale / scale;
    this.change({ x: x + (this.x - x) * kept, y: y + (this.y - y) * kept, scale, fitted: false });
  },

  fit() {
    const points = this.content.length
      ? this.content
      : [
          [-3, 0],
          [3, 6],
        ];
    const [[west, east], [south, north]] = [0, 1].map((axis) =>
      points.reduce(([low, high], it) => [Math.min(low, it[axis]), Math.max(high, it[axis])], [Infinity, -Infinity]),
    );
    const across = (this.width - 2 * MARGIN_PX) / Math.max(east - west, 3),
      up = (this.height - 2 * MARGIN_PX) / Math.max(north - south, 3);
    this.change({
      x: (west + east) / 2,
      y: (south + north) / 2,
      scale: Math.max(Math.min(across, up), MIN_SCALE),
      fitted: true,
    });
  },

  change(values) {
    Object.assign(this, values);
    $("plan").classList.toggle("zoomed", !this.fitted);
    this.onChange();
  },

  // A canvas's context, cleared, in pixels.
  pen(canvas) {
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
  },
};

new ResizeObserver(
  ([
    {
      contentRect: { width, height },
    },
  ]) => {
    if (!width) return;
    Object.assign(view, { width, height });
    view.fitted ? view.fit() : view.onChange();
  },
).observe($("plan"));
$("zoom-in").onclick = () => view.zoom(1.5);
$("zoom-out").onclick = () => view.zoom(1 / 1.5);
$("fit").onclick = () => view.fit();
$("plan").addEventListener(
  "wheel",
  (event) => {
    if (!event.ctrlKey && document.activeElement !== $("plan")) return; // otherwise the page scrolls
    event.preventDefault();
    view.zoom(Math.exp(-event.deltaY / 400), view.toWorld(event));
  },
  { passive: false },
);
