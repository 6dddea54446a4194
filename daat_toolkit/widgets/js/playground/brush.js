// What a press does: choose a point, draw points of a class, or erase. Places are in the unit square.
import { button } from "../shell/controls.js";
import { h } from "../shell/layout.js";

const [REACH, ERASER, SPACING] = [0.06, 0.05, 0.035];
const distance = ([x1, y1], [x2, y2]) => Math.hypot(x1 - x2, y1 - y2);

/** Choosing a point changes no run, so it goes to `app`. Editing goes to `anew`, which starts the runs again. */
export function brush(app, anew) {
  const earlier = [];
  // A stroke is shown at once, as a draft, and goes to the kernel when the pointer is lifted.
  let tool = "inspect", draft = null, stroke = null;
  app.watch(() => {
    if (!stroke && !app.busy) draft = null;
  });

  // Once training has begun, a click is meant for a point, and must not start the runs again.
  app.when(() => [app.state.epoch], () => app.state.epoch > 0 && (tool = "inspect"));

  function select(place) {
    const distances = app.parts.points.x.map((point) => distance(point, place)), least = Math.min(...distances);
    const nearest = least <= REACH ? distances.indexOf(least) : null;
    app.set({ selected: nearest === app.state.selected ? null : nearest });
  }

  function onKey(event) {
    const count = app.parts.points.x.length, { selected } = app.state;
    const next = { ArrowRight: (selected ?? -1) + 1, ArrowLeft: (selected ?? 0) + count - 1, Escape: null }[event.key];
    if (next === undefined || !count) return;
    event.preventDefault();
    app.set({ selected: next === null ? null : next % count });
  }

  function move(place) {
    const { x, y } = draft, { most } = app.parts.points;
    if (tool === "erase") {
      const stays = (_, n) => distance(x[n], place) > ERASER;
      draft = { x: x.filter(stays), y: y.filter(stays) };
    } else if (x.length >= most) {
      app.fail(`There is room for ${most} points. Erase some first.`);
    } else if (x.length === stroke.count || distance(x.at(-1), place) >= SPACING) {
      draft = { x: [...x, place.map((at) => Number(at.toFixed(3)))], y: [...y, tool] };
    }
    app.refresh();
  }

  /** Returns whether a stroke has begun. */
  function press(place) {
    if (tool === "inspect") {
      select(place);
      return false;
    }
    draft ??= app.parts.points;
    stroke = { count: draft.x.length };
    move(place);
    return true;
  }

  /** The labels are kept as they are on show, so the flipped ones must not be flipped again. */
  function replace({ x, y }) {
    const { shape, points, noise, epoch } = app.state;
    earlier.push({ shape, points, noise, epoch, selected: null });
    anew.set({ shape: "own", points: [x, y], noise: 0, selected: null });
  }

  function lift() {
    if (stroke && draft.x.length !== stroke.count) replace(draft);
    stroke = null;
    app.refresh();
  }

  function toolButton(label, value, title) {
    return button(app, label, () => tool = value, { title, pressed: () => tool === value });
  }
  const classButton = (color, label) => {
    const element = toolButton("Draw", label, `Click or drag in a panel to add points of class ${label}`);
    element.append(h("span", { class: "daat-swatch", style: { background: color } }));
    element.setAttribute("aria-label", `Draw class ${label}`);
    return element;
  };
  const controls = h(
    "div",
    { class: "daat-brush" },
    h(
      "div",
      { class: "daat-segments", role: "group", "aria-label": "What a click does" },
      toolButton("Inspect", "inspect", "Click a point to see its ball and its attack"),
      app.parts.points.colors.map(classButton),
      toolButton("Erase", "erase", "Click or drag in a panel to remove points"),
    ),
    button(app, "Clear", () => replace({ x: [], y: [] })),
    button(app, "Undo", () => app.set(earlier.pop()), { disabled: () => !earlier.length }),
  );
  return { controls, press, move, lift, onKey, draft: () => draft, edits: () => tool !== "inspect" };
}
