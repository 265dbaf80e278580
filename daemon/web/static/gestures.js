// Pointer and keys on the plan: they move the view or, during set-up, draw and move things.

import { $ } from "./dom.js";
import { centimetres, draft } from "./draft.js";
import { view } from "./viewport.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const TAP_PX = 6,
  STEP_M = 0.05,
  LONG_STEP_M = 0.5;
const plan = $("plan");
const shifted = ([x, y, ...rest], [east, north]) => [centimetres(x + east), centimetres(y + north), ...rest];

export function startSketch(group) {
  draft.sketching = { group, points: [], cursor: shifted([view.x, view.y], [0, 0]) };
  draft.choose(null);
  plan.focus({ preventScroll: true });
  $("floor").scrollIntoView({ block: "start" });
}

export function endSketch(keep) {
  const { group, points } = draft.sketching;
  if (keep && points.length < (group === "lines" ? 2 : 3)) return;
  draft.sketching = null;
  keep ? draft.add(group, points) : draft.choose(null);
}

function place(point) {
  const { group, points } = draft.sketching;
  const isAt = (other) => other && Math.hypot(other[0] - point[0], other[1] - point[1]) * view.scale < 2 * TAP_PX;
  const closes = isAt(points.at(-1)) || isAt(points[0]);
  if (!closes) points.push((draft.sketching.cursor = point));
  closes || (group === "lines" && points.length === 2) ? endSketch(true) : draft.onChange();
}

// A function that moves the chosen thing, or one corner of it, from where it is now.
export function mover(poseOf, corner = undefined) {
  const { chosen } = draft;
  if (typeof chosen === "string") {
    const pose = poseOf(chosen);
    return (by) => draft.poses.set(chosen, { ...pose, position: shifted(pose.position, by) });
  }
  const { points } = chosen;
  return (by) =>
    (chosen.points = points.map((point, index) =>
      corner === undefined || corner === index ? shifted(point, by) : point,
    ));
}

function grab(target, poseOf) {
  const { shape, source } = target.closest("[data-shape], [data-source]")?.dataset ?? {};
  const thing = source ?? draft.shapes[shape],
    wasChosen = thing === draft.chosen;
  if (thing === undefined || !wasChosen) return { tap: () => draft.choose(thing) }; // a first touch only chooses
  if (target.dataset.extra) {
    const side = Number(target.dataset.extra),
      [a, b] = [thing.points[side], thing.points[(side + 1) % thing.points.length]];
    thing.points.splice(side + 1, 0, shifted(a, [(b[0] - a[0]) / 2, (b[1] - a[1]) / 2]));
    return { move: mover(poseOf, side + 1) };
  }
  return { move: mover(poseOf, target.dataset.corner ? Number(target.dataset.corner) : undefined) };
}

export function listen(poseOf) {
  const editing = () => plan.classList.contains("editing");
  let drag = null;

  plan.onpointerdown = (event) => {
    if (event.button || !event.isPrimary) return;
    const at = view.toWorld(event),
      held = editing() && !draft.sketching ? grab(event.target, poseOf) : {};
    drag = { at, pixel: [event.clientX, event.clientY], moved: false, ...held };
    plan.setPointerCapture(event.pointerId);
  };
  plan.onpointermove = (event) => {
    const at = view.toWorld(event);
    if (drag && event.isPrimary) {
      drag.moved ||= Math.hypot(event.clientX - drag.pixel[0], event.clientY - drag.pixel[1]) > TAP_PX;
      const by = [at[0] - drag.at[0], at[1] - drag.at[1]];
      if (drag.moved) drag.move ? drag.move(by) && draft.onChange() : view.move(-by[0], -by[1]);
    } else if (draft.sketching) {
      draft.sketching.cursor = shifted(at, [0, 0]);
      draft.onChange();
    }
  };
  plan.onpointerup = () => {
    if (drag?.move) draft.onChange(true);
    else if (drag && !drag.moved) draft.sketching ? place(shifted(drag.at, [0, 0])) : drag.tap?.();
    drag = null;
  };
  plan.onpointercancel = () => (drag = null);

  plan.onkeydown = (event) => {
    const arrow = ARROWS[event.key],
      by = arrow?.map((it) => it * (event.shiftKey ? LONG_STEP_M : STEP_M)),
      { sketching } = draft;
    if (arrow && sketching) {
      sketching.cursor = shifted(sketching.cursor, by);
      draft.onChange();
    } else if (arrow && editing() && draft.chosen) {
      mover(poseOf)(by);
      draft.onChange(true);
    } else if (arrow) view.move(...arrow.map((it) => (40 * it) / view.scale));
    else if (sketching && event.key === " ") place(sketching.cursor);
    else if (sketching && ["Enter", "Escape"].includes(event.key)) endSketch(event.key === "Enter");
    else if (event.key === "Escape") draft.choose(null);
    else return;
    event.preventDefault();
  };
}
