// The banners of falls. Each keeps its elements while it lasts, so that a button never moves under a finger.

import { $, html, show, span } from "./dom.js";
import { request } from "./link.js";

const banners = new Map();

function holds(points, x, y) {
  const crossed = points.filter(([ax, ay], index) => {
    const [bx, by] = points.at(index - 1);
    return ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay);
  });
  return crossed.length % 2 === 1;
}

function whereabouts({ x, y, located, test }, plan) {
  if (test) return "This is only a test";
  const place = `x ${x.toFixed(1)} m, y ${y.toFixed(1)} m`;
  if (!located) return `Near a robot, at ${place} from it`;
  const zone = Object.entries(plan?.zones ?? {}).find(([, it]) => holds(it.points, x, y));
  const gap = ([, { pose, centre = pose.position }]) => Math.hypot(centre[0] - x, centre[1] - y);
  const nearest = Object.entries({ ...plan?.cameras, ...plan?.boxes }).sort((a, b) => gap(a) - gap(b))[0];
  return zone ? `In ${zone[0]}, at ${place}` : nearest ? `Near ${nearest[0]}, at ${place}` : `At ${place}`;
}

function banner(id) {
  const parts = {
    title: html("strong"),
    place: html("b"),
    age: html("time", { "aria-live": "off" }),
    error: html("b"),
  };
  const send = (command) =>
    request(`alarms/${encodeURIComponent(id)}/${command}`, "POST").then(
      () => show(parts.error),
      (error) => show(parts.error, ` · Not done: ${error.message}`),
    );
  const clear = () => confirm("Clear this alarm? Do so only if nobody needs help.") && send("clear");
  parts.acknowledge = html("button", { onclick: () => send("acknowledge") }, "Acknowledge");
  const facts = html("span", {}, parts.place, parts.age, parts.error);
  parts.root = html("div", {}, parts.title, facts, parts.acknowledge, html("button", { onclick: clear }, "Clear"));
  $("alarms").append(parts.root);
  return parts;
}

// Returns whether one is unanswered. `silentS` is how long ago the box told of them.
export function showAlarms(alarms, plan, silentS) {
  const open = new Map(alarms.filter((it) => it.state !== "suspected").map((it) => [it.alarm, it]));
  for (const [id, parts] of banners) {
    if (!open.has(id)) {
      parts.root.remove();
      banners.delete(id);
    }
  }
  for (const [id, alarm] of open) {
    if (!banners.has(id)) banners.set(id, banner(id));
    const parts = banners.get(id),
      answered = alarm.state === "acknowledged";
    parts.root.className = `alarm ${alarm.state}`;
    parts.acknowledge.hidden = answered;
    show(
      parts.title,
      answered ? "✓ " : "⚠ ",
      alarm.test ? "Test alarm" : "Someone has fallen",
      answered && ": acknowledged",
    );
    show(parts.place, whereabouts(alarm, plan));
    show(parts.age, ` · ${span(alarm.age + silentS)} ago`, silentS > 0 && " · last known");
  }
  return alarms.some((it) => it.state === "confirmed");
}
