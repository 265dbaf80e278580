// The lines, zones and poses that are being edited, until they are saved.

import { request } from "./link.js";

const GROUPS = ["lines", "zones"];
export const centimetres = (metres) => Math.round(metres * 100) / 100;

// `was` is the name under which the box knows a shape.
export const shapesOf = (layout) =>
  GROUPS.flatMap((group) =>
    Object.entries(layout?.[group] ?? {}).map(([name, keys]) => ({ ...structuredClone(keys), group, name, was: name })),
  );

export const draft = {
  revision: null,
  shapes: [],
  poses: new Map(),
  saved: {},
  chosen: null,
  sketching: null,
  clean: "",
  onChange() {},

  async load(layout = null) {
    layout ??= await request("layout");
    const before = this.chosen;
    Object.assign(this, {
      revision: layout.revision,
      shapes: shapesOf(layout),
      poses: new Map(),
      saved: layout.poses,
      sketching: null,
    });
    this.clean = JSON.stringify(this.edit());
    this.choose(
      typeof before === "string"
        ? before
        : this.shapes.find((it) => it.group === before?.group && it.name === before.name),
    );
  },

  get dirty() {
    return this.revision !== null && JSON.stringify(this.edit()) !== this.clean;
  },

  // A shape, or the name of a camera or a box.
  choose(chosen) {
    this.chosen = chosen ?? null;
    this.onChange(true);
  },

  add(group, points) {
    const stem = group === "lines" ? "line" : "zone";
    let number = 1;
    while (this.shapes.some((it) => it.name === `${stem} ${number}`)) number++;
    this.shapes.push({
      group,
      name: `${stem} ${number}`,
      points,
      isNew: true,
      ...(group === "zones" && { kind: "area" }),
    });
    this.choose(this.shapes.at(-1));
  },

  remove(shape) {
    this.shapes = this.shapes.filter((it) => it !== shape);
    this.choose(null);
  },

  edit() {
    const edit = { revision: this.revision, poses: Object.fromEntries(this.poses), renamed: {} };
    for (const each of GROUPS) {
      const shapes = this.shapes.filter((it) => it.group === each);
      edit[each] = Object.fromEntries(shapes.map(({ group, name, was, isNew, ...keys }) => [name, keys]));
      edit.renamed[each] = Object.fromEntries(
        shapes.filter((it) => it.was && it.was !== it.name).map((it) => [it.name, it.was]),
      );
    }
    return edit;
  },

  async save() {
    const twin = this.shapes.find((a) => this.shapes.some((b) => a !== b && a.group === b.group && a.name === b.name));
    if (twin) throw new Error(`two ${twin.group} are named “${twin.name}”`);
    await this.load(await request("layout", "PUT", this.edit()));
  },
};
