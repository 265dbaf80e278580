// Today's figures: a small bar chart for each line and zone.

import { $, clock, html, own, show, span, svg } from "./dom.js";

const WIDTH = 320,
  HEIGHT = 120,
  LEFT = 28,
  TOP = 8,
  BOTTOM = 18,
  MIN_BARS = 12,
  MAX_PLOTS = 24;
const sum = (rows, value) => rows.reduce((total, it) => total + (value(it) ?? 0), 0);

// `series` are pairs of a key and a class. If `mirrored`, the second hangs below the axis.
function chart(intervals, rows, series, mirrored, label) {
  const start = Date.parse(intervals[0].start),
    step = Date.parse(intervals[0].end) - start;
  const slots = intervals.map((it) => Math.round((Date.parse(it.start) - start) / step)),
    count = Math.max(slots.at(-1) + 1, MIN_BARS);
  const most = Math.ceil(Math.max(1, ...rows.flatMap((row) => series.map(([key]) => row?.[key] ?? 0))));
  const width = (WIDTH - LEFT) / count,
    room = HEIGHT - TOP - BOTTOM,
    reach = mirrored ? room / 2 : room,
    axis = TOP + reach;
  const bars = Array.from({ length: slots.at(-1) + 1 }, (_, slot) => {
    const row = rows[slots.indexOf(slot)],
      x = LEFT + slot * width;
    if (!row?.covered) return svg("rect", { class: "gap", x, y: TOP, width, height: room });
    return series.map(([key, kind], index) => {
      const height = (reach * row[key]) / most,
        title = svg("title", {}, `${clock(start + slot * step)}: ${key} ${row[key]}`);
      return svg(
        "rect",
        { class: kind, x, y: mirrored && index ? axis : axis - height, width: 0.85 * width, height },
        title,
      );
    });
  });
  const text = (x, y, words, anchor = "end") => svg("text", { x, y, "text-anchor": anchor }, String(words));
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    bars,
    svg("line", { class: "axis", x1: LEFT, x2: WIDTH, y1: axis, y2: axis }),
    text(LEFT - 5, TOP + 4, most),
    text(LEFT - 5, axis + 4, 0),
    mirrored && text(LEFT - 5, TOP + room, most),
    text(LEFT, HEIGHT - 3, clock(start), "start"),
    text(WIDTH, HEIGHT - 3, clock(start + count * step)),
    text((LEFT + WIDTH) / 2, HEIGHT - 3, `${span(step / 1000).replace(/ 0 \w+$/, "")} a bar`, "middle"),
  );
}

function figure(intervals, group, name) {
  const rows = intervals.map((it) => own(it[group], name)),
    isLine = group === "lines",
    visits = sum(rows, (it) => it?.visits);
  let words = isLine
    ? `${sum(rows, (it) => it?.in)} in (above), ${sum(rows, (it) => it?.out)} out (below)`
    : `Mean and peak; at most ${Math.max(...rows.map((it) => it?.peak ?? 0))}`;
  if (visits) words += `; stays of ${span(sum(rows, (it) => it && it.visits * it.mean_dwell) / visits)}`;
  if (!sum(rows, (it) => it?.covered)) words = "Not watched yet";
  const series = isLine
    ? [
        ["in", "first"],
        ["out", "second"],
      ]
    : [
        ["peak", "second"],
        ["mean", "first"],
      ];
  return html(
    "figure",
    { class: isLine ? "line" : "zone" },
    html("figcaption", {}, html("b", {}, name), html("p", { class: "hint" }, words)),
    chart(intervals, rows, series, isLine, words),
  );
}

export function showToday(intervals, now) {
  const shapes = intervals.length
    ? ["lines", "zones"].flatMap((group) => Object.keys(now[group]).map((name) => [group, name]))
    : [];
  const more = shapes.length > MAX_PLOTS ? ` The other ${shapes.length - MAX_PLOTS} are in “depthwatch report”.` : "";
  show(
    $("plots"),
    shapes.slice(0, MAX_PLOTS).map((shape) => figure(intervals, ...shape)),
  );
  show($("plots-note"), shapes.length ? `Grey: not watched.${more}` : "Each line and zone gets a plot here.");
}
