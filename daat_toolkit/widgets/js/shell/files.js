// Files that the browser makes and saves by itself.

export function download(name, blob) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(blob) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function gunzip(bytes) {
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).blob();
}

/** The SVG at three pixels a unit. */
export async function toPng({ svg, width, height }) {
  const image = new Image();
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: 3 * width, height: 3 * height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/** Open the browser's print dialog, which saves PDF, on a page of the chart's own size. */
export function print({ svg, width, height }) {
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.style.cssText = "position: fixed; width: 0; height: 0; border: 0";
  const page = frame.contentDocument;
  page.head.appendChild(page.createElement("style")).textContent =
    `@page { size: ${width}px ${height}px; margin: 0 } body { margin: 0 } svg { display: block }`;
  page.body.append(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
  frame.contentWindow.addEventListener("afterprint", () => setTimeout(() => frame.remove()));
  frame.contentWindow.print();
}
