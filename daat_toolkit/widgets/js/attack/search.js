// A class is chosen from a menu or, among many, by typing part of its name.
import { menu } from "../shell/controls.js";
import { h } from "../shell/layout.js";

const LONGEST_MENU = 20;

export function classChooser(app, name, title) {
  const { options, label } = app.fields[name], [[neither], ...classes] = options;
  if (classes.length <= LONGEST_MENU || !app.live) return menu(app, name, { title });
  const id = `daat-${name}-${Math.random().toString(36).slice(2)}`;
  const box = h("input", { type: "search", class: "daat-number", list: id, "aria-label": label });
  box.placeholder = `${neither}; type to search`;
  const chosen = () => classes.find(([, value]) => value === app.state[name])?.[0] ?? "";
  const known = () => classes.find(([text]) => text === box.value)?.[1];
  // Other text goes to the kernel as it is, whose refusal names the classes that come close.
  const send = () => box.value !== chosen() && app.set({ [name]: known() ?? (box.value.trim() || null) });
  box.addEventListener("change", send);
  box.addEventListener("keydown", ({ key }) => key === "Enter" && send());
  box.addEventListener("focus", () => box.select());
  app.when(() => [app.state[name]], () => typeof app.state[name] === "string" || (box.value = chosen()));
  return h(
    "div",
    { class: `daat-control daat-control-${name} daat-search`, title },
    h("span", { class: "daat-setting", "data-explained": true }, label),
    box,
    h("datalist", { id }, classes.map(([value]) => h("option", { value }))),
  );
}
