// Marching squares: from values on a square grid to SVG paths. The grid's first row is at the bottom.

const CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]];

export const tenths = (length) => Math.round(10 * length) / 10;

/** The corners of the part of one cell that is above zero, and the ends of the line that cuts it off. */
function cutCell(values, column, row) {
  const polygon = [], crossings = [];
  CORNERS.forEach(([right, up], n) => {
    const [here, next] = [values[n], values[(n + 1) % 4]], [nextRight, nextUp] = CORNERS[(n + 1) % 4];
    if (here > 0) polygon.push([column + right, row + up]);
    if (here > 0 === next > 0) return;
    const along = here / (here - next);
    crossings.push([column + right + along * (nextRight - right), row + up + along * (nextUp - up)]);
    polygon.push(crossings.at(-1));
  });
  return { polygon, crossings };
}

/** The area where `height(value)` is above zero, and its edge, in a square with this side. */
export function contour(grid, height, side) {
  const size = Math.sqrt(grid.length), cell = side / (size - 1), heights = grid.map(height);
  const at = ([column, row]) => `${tenths(column * cell)},${tenths(side - row * cell)}`;
  const closed = (corners) => `M${corners.map(at).join("L")}Z`;
  let area = "", edge = "";
  for (let row = 0; row < size - 1; row++) {
    // Neighbouring cells that lie wholly inside are drawn as one strip.
    let start = 0;
    const strip = (end) => end > start ? closed([[start, row], [end, row], [end, row + 1], [start, row + 1]]) : "";
    for (let column = 0; column < size - 1; column++) {
      const n = row * size + column, above = n + size;
      const inside = (heights[n] > 0) + (heights[n + 1] > 0) + (heights[above] > 0) + (heights[above + 1] > 0);
      if (inside === 4) continue;
      area += strip(column);
      start = column + 1;
      if (inside === 0) continue;
      const values = [heights[n], heights[n + 1], heights[above + 1], heights[above]];
      const { polygon, crossings } = cutCell(values, column, row);
      area += closed(polygon);
      edge += crossings.map((point, end) => `${end % 2 ? "L" : "M"}${at(point)}`).join("");
    }
    area += strip(size - 1);
  }
  return { area, edge };
}
