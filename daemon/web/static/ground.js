// Paints what lies still: blind spots, coverage, the grid, the heat map, and walls and furniture.

import { $, colour } from "./dom.js";
import { view } from "./viewport.js";

const paths = new WeakMap();

// A layer of a footprint as runs of cells: [x, y, length], in metres.
export function runs(footprint, layer) {
  const { cell, west, south, columns, rows } = footprint,
    bytes = atob(footprint[layer]),
    found = [];
  const isSet = (index) => bytes.charCodeAt(index >> 3) & (128 >> (index & 7));
  for (let row = 0; row < rows; row++) {
    for (let column = 0, start = 0; column <= columns; column++) {
      if (column < columns && isSet(row * columns + column)) continue;
      if (column > start) found.push([(west + start) * cell, (south + row) * cell, (column - start) * cell]);
      start = column + 1;
    }
  }
  return found;
}

function pathOf(footprint, layer) {
  if (!paths.has(footprint)) paths.set(footprint, {});
  const known = paths.get(footprint);
  if (!known[layer]) {
    known[layer] = new Path2D();
    for (const [x, y, length] of runs(footprint, layer)) known[layer].rect(x, y, length, 1.05 * footprint.cell);
  }
  return known[layer];
}

// A footprint follows its camera from the pose that it was made in to the one that is being tried.
function paint(pen, { footprint, pose, moves, ...source }, layer) {
  const shown = moves ? pose : source.shown;
  pen.save();
  pen.translate(...view.toScreen(shown.position));
  pen.scale(view.scale, -view.scale);
  pen.rotate(((shown.yaw - pose.yaw) * Math.PI) / 180);
  pen.translate(-pose.position[0], -pose.position[1]);
  pen.fill(pathOf(footprint, layer));
  pen.restore();
}

function rule(pen, from, to) {
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  pen.stroke();
}

function grid(pen) {
  const step = [1, 2, 5, 10, 20, 50, 100, 500, 5000].find((metres) => metres * view.scale >= 45) ?? 5000;
  Object.assign(pen, { strokeStyle: colour("hatch"), fillStyle: colour("soft"), font: "11px system-ui, sans-serif" });
  for (const [axis, middle, side] of [
    [0, view.x, view.width],
    [1, view.y, view.height],
  ]) {
    const half = side / 2 / view.scale;
    for (let metres = Math.ceil((middle - half) / step) * step; metres < middle + half; metres += step) {
      const at = Math.round(view.toScreen([metres, metres])[axis]) + 0.5;
      pen.globalAlpha = 0.45;
      axis ? rule(pen, [0, at], [view.width, at]) : rule(pen, [at, 0], [at, view.height]);
      pen.globalAlpha = 1;
      if (axis ? at > 14 && at < view.height - 18 : at > 30 && at < view.width - 40)
        pen.fillText(`${metres} m`, ...(axis ? [3, at - 3] : [at + 3, view.height - 4]));
    }
  }
}

function heatMap(pen, { cell, seconds }) {
  const values = Object.values(seconds).sort((a, b) => a - b),
    most = values[Math.floor(0.98 * values.length)],
    side = cell * view.scale;
  pen.fillStyle = colour("heat");
  for (const [key, value] of Object.entries(seconds)) {
    const [x, y] = view.toScreen(key.split(" ").map((index) => index * cell));
    pen.globalAlpha = 0.85 * Math.sqrt(Math.min(value / most, 1));
    pen.fillRect(x, y - side, side, side);
  }
  pen.globalAlpha = 1;
}

export function paintGround({ sources, layer, heat, inspected, overlaps }) {
  const pen = view.pen($("ground")),
    mapped = sources.filter((it) => it.footprint);
  Object.assign(pen, { fillStyle: colour("blind"), strokeStyle: colour("hatch"), lineWidth: 0.6 });
  pen.fillRect(0, 0, view.width, view.height);
  for (let x = 0; x < view.width + view.height; x += 9) rule(pen, [x, 0], [x - view.height, view.height]);
  const layers = [
    ["seen", 1, layer, (it) => it.seeing],
    ["accent", 0.04, layer, (it) => it.seeing && overlaps],
    ["accent", 0.2, layer, (it) => it.chosen],
  ];
  for (const [name, globalAlpha, which, applies] of layers) {
    Object.assign(pen, { fillStyle: colour(name), globalAlpha });
    for (const source of mapped.filter(applies)) paint(pen, source, which);
  }
  pen.lineWidth = 1;
  grid(pen);
  if (heat) heatMap(pen, heat);
  pen.fillStyle = colour("zone");
  for (const centre of inspected?.cells ?? []) pen.fillRect(...view.toScreen(centre).map((at) => at - 2), 4, 4);
  for (const source of mapped) {
    pen.fillStyle = colour(source.chosen ? "accent" : "solid");
    paint(pen, source, "solid");
  }
}
