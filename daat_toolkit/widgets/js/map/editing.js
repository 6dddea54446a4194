// The row of buttons that tag, relabel and drop.
import { button } from "../shell/controls.js";
import { advanced, following, h, row } from "../shell/layout.js";
import { count } from "../shell/numbers.js";

/** It goes back to the open sample after each edit, and when the list changes, so that no second press hits many. */
function scopeMenu(app) {
  const scopes = ["sample", "up to", "list"].map((value) => h("option", { value }));
  const select = h("select", { "aria-label": "Edit", disabled: !app.live, onchange: () => app.refresh() }, scopes);
  const sizes = () => [app.parts.why ? 1 : 0, app.parts.edits.up_to, app.parts.list.total];
  app.when(sizes, () => {
    const [, upTo, total] = sizes().map(count);
    const texts = ["the open sample", `${upTo} up to it`, `all ${total} listed`];
    scopes.forEach((option, n) => option.textContent = texts[n]);
  });
  app.when(() => [app.parts.list.total, app.parts.list.sort], () => select.value = "sample");
  return Object.assign(select, { isEmpty: () => !sizes()[select.selectedIndex] });
}

/** It offers the class that the open sample seems to be. */
function classMenu(app) {
  const options = app.parts.overview.classes.map(({ name }) => h("option", {}, name));
  const select = h("select", { "aria-label": "New class", disabled: !app.live }, options);
  app.when(() => [app.parts.why?.thumbnail.row, app.parts.list.sort], () => {
    if (!app.parts.why) return;
    const { thumbnail, preferred, runner_up = preferred } = app.parts.why, { entries, sort } = app.parts.list;
    const suggested = sort === "suspicion"
      ? entries.find((entry) => entry.thumbnail.row === thumbnail.row)?.value
      : undefined;
    select.selectedIndex = [suggested, preferred].find((label) => label !== undefined && label !== thumbnail.label) ??
      runner_up;
  });
  return select;
}

export function editing(app) {
  const scope = scopeMenu(app), classes = classMenu(app);
  // What the reader has last been shown, which lags a frame behind the parts.
  let shown;
  app.watch(() => shown = [app.parts.why?.thumbnail.row ?? null, app.parts.list.number]);
  const isOff = () => scope.isEmpty() || app.state.sample !== shown[0];
  function edit(action, value = null) {
    const answer = app.call("edit", { action, scope: scope.value, value, shown });
    scope.value = "sample";
    return answer;
  }
  const act = (text, action, value, options) =>
    button(app, text, () => edit(action, value?.()), { needsKernel: true, disabled: isOff, ...options });
  const tag = h("input", {
    class: "daat-number daat-map-text",
    placeholder: "a tag",
    "aria-label": "Tag's text",
    disabled: !app.live,
    onkeydown: ({ key }) => key === "Enter" && !isOff() && edit("tag", tag.value),
  });
  const bar = row(
    following(app, h("span"), () => [app.full], () => app.full ? "Edit" : "The open sample's right class:"),
    advanced(app, scope, () => scope.value !== "sample"),
    h(
      "div",
      { class: "daat-segments" },
      classes,
      act("Relabel", "relabel", () => app.parts.overview.classes[classes.selectedIndex].name),
    ),
    advanced(app, h("div", { class: "daat-segments" }, tag, act("Tag", "tag", () => tag.value))),
    act("Drop", "drop", null, { title: "Leave it out of the edited data. No file is changed." }),
    advanced(app, act("Restore", "restore", null, { title: "Clear their edits" })),
    act("Undo", "undo", null, { disabled: () => !app.parts.edits.can_undo }),
    advanced(
      app,
      button(app, "Save CSV", () => app.call("csv"), { needsKernel: true, title: "A row for each edited sample" }),
    ),
  );
  bar.classList.add("daat-map-edits");
  return bar;
}
