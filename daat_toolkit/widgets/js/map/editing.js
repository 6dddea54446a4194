// The row of buttons that tag, relabel and drop.
import { button } from "../shell/controls.js";
import { h, row } from "../shell/layout.js";
import { count } from "../shell/numbers.js";

/** It goes back to the open sample after each edit, and when the list changes, so that no second press hits many. */
function scopeMenu(app) {
  const scopes = ["sample", "up to", "list"].map((value) => h("option", { value }));
  const select = h("select", { "aria-label": "Edit", disabled: !app.live, onchange: () => app.refresh() }, scopes);
  const sizes = () => [1, app.parts.edits.up_to, app.parts.list.total];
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
  app.when(() => [app.parts.why.card.row, app.parts.list.sort], () => {
    const { card, preferred, runner_up = preferred } = app.parts.why, { entries, sort } = app.parts.list;
    const suggested = sort === "suspicion" ? entries.find((entry) => entry.card.row === card.row)?.value : undefined;
    select.selectedIndex = [suggested, preferred].find((label) => label !== undefined && label !== card.label) ??
      runner_up;
  });
  return select;
}

export function editing(app) {
  const scope = scopeMenu(app), classes = classMenu(app);
  function edit(action, value = null) {
    const answer = app.call("edit", { action, scope: scope.value, value });
    scope.value = "sample";
    return answer;
  }
  const act = (text, action, value, options) =>
    button(app, text, () => edit(action, value?.()), { needsKernel: true, disabled: scope.isEmpty, ...options });
  const tag = h("input", {
    class: "daat-number daat-map-text",
    placeholder: "a tag",
    "aria-label": "Tag's text",
    disabled: !app.live,
    onkeydown: ({ key }) => key === "Enter" && edit("tag", tag.value),
  });
  const bar = row(
    h("span", {}, "Edit"),
    scope,
    h(
      "div",
      { class: "daat-segments" },
      classes,
      act("Relabel", "relabel", () => app.parts.overview.classes[classes.selectedIndex].name),
    ),
    h("div", { class: "daat-segments" }, tag, act("Tag", "tag", () => tag.value)),
    act("Drop", "drop"),
    act("Restore", "restore", null, { title: "Clear their edits" }),
    act("Undo", "undo", null, { disabled: () => !app.parts.edits.can_undo }),
    button(app, "Save CSV", () => app.call("csv"), { needsKernel: true, title: "A row for each edited sample" }),
  );
  bar.classList.add("daat-map-edits");
  return bar;
}
