// Draws what has a name on the plan: lines, zones, cameras, robots and falls. `data-` attributes tell the editor what was hit.

import { $, own, people, show, span, svg } from "./dom.js";
import { view } from "./viewport.js";

const ARROW_PX = 26,
  TOUCH_PX = 20,
  ROOMY_SCALE = 22;
const text = ([x, y], ...words) => svg("text", { x, y }, words);
const dot = ([cx, cy], r, more) => svg("circle", { cx, cy, r, ...more });
const square = ([x, y], half, kind) =>
  svg("rect", { class: kind, x: x - half, y: y - half, width: 2 * half, height: 2 * half });
const between = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

// "In" is toward the left, looking from the first point to the second.
function inArrow(points) {
  const middle = Math.floor(points.length / 2),
    [a, b] = points.slice(middle - 1),
    [x, y] = between(a, b);
  const angle = Math.atan2(b[1] - a[1], b[0] - a[0]) - Math.PI / 2,
    reach = ARROW_PX + 12;
  const path = `M0 -1.5H${ARROW_PX - 10}V-6L${ARROW_PX} 0L${ARROW_PX - 10} 6V1.5H0z`;
  return [
    svg("path", { class: "head", d: path, transform: `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})` }),
    text([x + reach * Math.cos(angle), y + reach * Math.sin(angle) + 4], "in"),
  ];
}

function handles(points, closed) {
  const handle = (at, radius, kind, index) => [
    square(at, radius, `handle ${kind}`),
    dot(at, TOUCH_PX, { class: "touch", [`data-${kind}`]: index }),
  ];
  const sides = points
    .slice(0, closed ? undefined : -1)
    .map((a, index) => [a, points[(index + 1) % points.length], index]);
  const long = sides.filter(([a, b]) => Math.hypot(a[0] - b[0], a[1] - b[1]) > 5 * TOUCH_PX);
  return [
    long.map(([a, b, index]) => handle(between(a, b), 5, "extra", index)).flat(),
    points.map((at, index) => handle(at, 7, "corner", index)).flat(),
  ];
}

function outline(shape, index, chosen, known) {
  const closed = shape.group === "zones",
    corners = shape.points.map((point) => view.toScreen(point));
  const [tag, points] = [closed ? "polygon" : "polyline", corners.join(" ")];
  const kind = `${closed ? `zone ${shape.kind}` : "line"}${known ? "" : " unknown"}${chosen ? " chosen" : ""}`;
  const parts = [
    svg(tag, { class: "outline", points }),
    svg(tag, { class: "grip", points }),
    !closed && inArrow(corners),
  ];
  return svg("g", { class: kind, "data-shape": index }, parts, chosen && handles(corners, closed).flat());
}

function caption(shape, figures) {
  const corners = shape.points.map((point) => view.toScreen(point)),
    xs = corners.map(([x]) => x);
  const top = corners.reduce((best, it) => (it[1] < best[1] ? it : best));
  let words = shape.kind === "ignore" || shape.kind === "rest" ? shape.kind : "unknown";
  if (figures?.counting) words = `${figures.in} in, ${figures.out} out`;
  if (figures?.count != null)
    words = people(figures.count) + (figures.predicted_wait ? `, wait ${span(figures.predicted_wait)}` : "");
  const label = shape.isNew || view.scale < ROOMY_SCALE ? shape.name : `${shape.name}: ${words}`;
  const at = shape.group === "lines" ? [top[0], top[1] - 9] : [(Math.min(...xs) + Math.max(...xs)) / 2, top[1] - 25];
  return svg("g", { class: shape.group === "lines" ? "line" : `zone ${shape.kind}` }, text(at, label));
}

// A box has no place of its own, so its sign is in the middle of what it sees.
function signPlace({ pose, shown, centre = pose.position }) {
  const angle = ((shown.yaw - pose.yaw) * Math.PI) / 180,
    [x, y] = [0, 1].map((axis) => centre[axis] - pose.position[axis]);
  return [
    shown.position[0] + x * Math.cos(angle) - y * Math.sin(angle),
    shown.position[1] + x * Math.sin(angle) + y * Math.cos(angle),
  ];
}

function camera(source, live) {
  const { name, shown, seeing, chosen, moves, isBox } = source;
  const [x, y] = view.toScreen(isBox ? signPlace(source) : shown.position),
    down = live && !seeing;
  const d = isBox ? "M-7 -7H7V7H-7z" : moves ? "M13 0L-9 9L-4 0L-9 -9z" : "M-8 -5H1V-2L9 -7V7L1 2V5H-8z";
  const below = Math.sin((shown.yaw * Math.PI) / 180) > -0.3;
  return svg(
    "g",
    { class: `${moves ? "robot" : "camera"}${down ? " down" : ""}${chosen ? " chosen" : ""}`, "data-source": name },
    svg("path", { class: "head", d, transform: `translate(${x} ${y}) rotate(${-shown.yaw})` }),
    dot([x, y], TOUCH_PX, { class: "touch" }),
    (down || chosen || view.scale >= ROOMY_SCALE) &&
      text([x, y + (below ? 24 : -14)], down ? `✕ ${name} is blind` : name),
  );
}

function fall({ x, y, state }) {
  const at = view.toScreen([x, y]),
    radius = Math.min(Math.max(0.3 * view.scale, 11), 24);
  return svg(
    "g",
    { class: `fall ${state}` },
    dot(at, radius),
    svg("text", { class: "sign", x: at[0], y: at[1] + 6 }, state === "suspected" ? "?" : "!"),
    text([at[0], at[1] + radius + 15], state === "suspected" ? "Fall?" : "FALL"),
  );
}

function sketch({ points, cursor }) {
  const corners = [...points, cursor].map((point) => view.toScreen(point)),
    [x, y] = corners.at(-1);
  return svg(
    "g",
    { class: "sketch" },
    svg("polyline", { class: "outline", points: corners.join(" ") }),
    corners.slice(0, -1).map((at) => square(at, 5, "handle")),
    svg("path", { class: "handle extra", d: `M${x - 14} ${y}h28M${x} ${y - 14}v28` }),
  );
}

export function drawOverlay({ shapes, chosen, sources, now, alarms, sketching }) {
  const figures = shapes.map((shape) => own(now?.[shape.group], shape.was));
  const known = (shape, it) => shape.isNew || it?.counting || it?.count != null;
  const outlines = shapes.map((shape, index) => outline(shape, index, shape === chosen, known(shape, figures[index])));
  const rank = (index) => (shapes[index] === chosen ? 2 : shapes[index].group === "lines");
  const order = [...shapes.keys()].sort((a, b) => rank(a) - rank(b));
  show(
    $("drawing"),
    sources.map((it) => camera(it, Boolean(now))),
    order.map((index) => outlines[index]),
  );
  show(
    $("marks"),
    shapes.map((shape, index) => caption(shape, figures[index])),
    alarms.filter((it) => it.located && !it.test).map(fall),
    sketching && sketch(sketching),
  );
}
