// Whose example fools whom: a row for each image, and a column for each model that judges it.
import { fittedText, s } from "../shell/drawing.js";
import { image } from "../shell/thumbnails.js";
import { centred, verdict } from "./verdicts.js";

export function transfer(app, { width, height }) {
  const { models } = app.parts.overview, { images, step } = app.parts.frame, top = 42;
  const rows = [
    { name: "no attack", href: app.parts.attack.clean, against: 0, step: 0 },
    ...models.map(({ name }, n) => ({ name, href: images[n][1], against: n, step, attacked: n })),
  ];
  const pitch = Math.min((height - top) / rows.length, width / 6), size = pitch - 5;
  const gutter = Math.min(100, 0.17 * width), left = gutter + size + 8, each = (width - left) / models.length;
  const aside = { class: "daat-aside" };
  const headings = models.map(({ name, color }, n) => [
    centred(name, left + (n + 0.5) * each - 2, top - 16, each - 6, { "font-weight": 700 }),
    s("rect", { x: left + n * each, y: top - 6, width: each - 5, height: 2.5, fill: color }),
  ]);
  const lines = rows.map(({ name, href, against, step, attacked }, row) => {
    const y = top + row * pitch;
    const cells = models.map((_, judge) => {
      const { text, color } = verdict(app, against, judge, step), x = left + judge * each;
      const box = { x, y, width: each - 5, height: size, rx: 5, fill: color, "fill-opacity": 0.18 };
      return s(
        "g",
        { class: "daat-judgement" },
        s("rect", { ...box, stroke: judge === attacked && color, "stroke-width": 2 }),
        centred(text, x + each / 2 - 2, y + size / 2, each - 22, { "font-weight": 600, height: Math.min(size, 40) }),
      );
    });
    const heading = { x: gutter - 6, y: y + size / 2, width: gutter - 12, height: size, "font-weight": 700 };
    return [fittedText(name, heading), image(href, { x: gutter, y, size }), cells];
  });
  return [
    s("text", { x: left, y: 12, ...aside }, "Judged by (outlined: the model that the example was made against)"),
    s("text", { x: left - 8, y: top - 8, "text-anchor": "end", ...aside }, "Made against"),
    [headings, lines],
  ];
}
