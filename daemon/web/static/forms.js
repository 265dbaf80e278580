// The form for whatever is chosen during set-up.

import { html } from "./dom.js";
import { draft } from "./draft.js";
import { request } from "./link.js";

const KINDS = {
  area: "Area: counts people",
  queue: "Queue: also measures the wait",
  ignore: "Ignore: nothing is found here",
  rest: "Rest: lying here is no fall",
};
const NUDGE_M = 0.05,
  NUDGE_DEGREES = 1,
  PREVIEW_MS = 400;

function number(label, value, set, optional = false) {
  const oninput = ({ target }) => {
    if (target.value === "" && !optional) return;
    set(target.value === "" ? null : target.valueAsNumber);
    draft.onChange();
  };
  return html("label", {}, label, html("input", { type: "number", step: "any", value, oninput }));
}

function button(label, act, more = {}) {
  const onclick = () => {
    act();
    draft.onChange(true);
  };
  return html("button", { onclick, ...more }, label);
}

export function shapeForm(shape) {
  const rename = ({ target }) => {
    shape.name = target.value.trim();
    draft.onChange();
  };
  const rekind = ({ target }) => {
    Object.assign(shape, { kind: target.value, max_length: null, max_wait: null });
    draft.onChange(true);
  };
  const kinds = Object.entries(KINDS).map(([value, words]) =>
    html("option", { value, selected: value === shape.kind }, words),
  );
  const fewest = shape.group === "lines" ? 2 : 3;
  const corners = shape.points.map((point, index) =>
    html(
      "div",
      { class: "fields" },
      ["x", "y"].map((axis, at) =>
        number(`${axis} of point ${index + 1}`, point[at], (value) => (shape.points[index][at] = value)),
      ),
      shape.points.length > fewest &&
        html(
          "label",
          {},
          "\u00a0",
          button("Remove", () => shape.points.splice(index, 1), { "aria-label": `Remove point ${index + 1}` }),
        ),
    ),
  );
  return [
    html("label", {}, "Name", html("input", { value: shape.name, maxlength: 64, oninput: rename })),
    shape.group === "zones" && html("label", {}, "Kind", html("select", { onchange: rekind }, kinds)),
    shape.kind === "queue" &&
      html(
        "div",
        { class: "fields" },
        number("Limit, people", shape.max_length, (value) => (shape.max_length = value), true),
        number("Limit, seconds of wait", shape.max_wait, (value) => (shape.max_wait = value), true),
      ),
    html(
      "div",
      { class: "row" },
      shape.group === "lines" && button("Swap in and out", () => shape.points.reverse()),
      button("Delete", () => draft.remove(shape)),
    ),
    html("p", { class: "hint" }, "Drag it or its points on the plan, or use the arrow keys there."),
    html("details", {}, html("summary", {}, "Points, in metres"), corners),
  ];
}

function preview(name) {
  const image = html("img", { alt: `Depth from ${name}` }),
    note = html("p", { class: "hint" });
  async function refresh() {
    if (!image.isConnected) return;
    if (image.checkVisibility() && !document.hidden) {
      const blob = await request(`cameras/${encodeURIComponent(name)}/preview.png`).catch(() => null);
      URL.revokeObjectURL(image.src);
      blob ? (image.src = URL.createObjectURL(blob)) : image.removeAttribute("src");
      note.textContent = blob
        ? "Light is near, blue is far, grey is out of range, and black has no reading."
        : "No picture now.";
    }
    setTimeout(refresh, PREVIEW_MS);
  }
  setTimeout(refresh);
  return [image, note];
}

export function poseForm(name, poseOf, { isBox, hasPreview }) {
  const pose = poseOf(name),
    picture = hasPreview && !isBox && preview(name);
  if (!pose)
    return [picture, html("p", { class: "hint" }, "It has no pose that can be set here. Calibrating finds one.")];
  const set = (values) => draft.poses.set(name, { ...poseOf(name), ...values });
  const setAxis = (axis, value) => set({ position: poseOf(name).position.with(axis, value) });
  const nudge = (label, hint, axis, sign) =>
    button(label, () => setAxis(axis, Number((poseOf(name).position[axis] + sign * NUDGE_M).toFixed(3))), {
      "aria-label": hint,
    });
  const turn = (label, hint, sign) =>
    button(label, () => set({ yaw: Number(((poseOf(name).yaw + sign * NUDGE_DEGREES) % 360).toFixed(2)) }), {
      "aria-label": hint,
    });
  return [
    picture,
    html(
      "div",
      { class: "row" },
      nudge("←", "Move left", 0, -1),
      nudge("→", "Move right", 0, 1),
      nudge("↑", "Move up", 1, 1),
      nudge("↓", "Move down", 1, -1),
      turn("↺", "Turn left", 1),
      turn("↻", "Turn right", -1),
    ),
    html("p", { class: "hint" }, "Nudge it by 5 cm or 1° until its walls meet the others’."),
    html(
      "div",
      { class: "fields" },
      pose.position
        .slice(0, isBox ? 2 : 3)
        .map((value, axis) => number(["x, m", "y, m", "Height, m"][axis], value, (to) => setAxis(axis, to))),
      (isBox ? ["yaw"] : ["yaw", "pitch", "roll"]).map((key) =>
        number(`${key}, °`, pose[key], (to) => set({ [key]: to })),
      ),
    ),
  ];
}
