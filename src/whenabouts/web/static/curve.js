// The drawing of how well a sentence fits over time.

const CURVE_POINTS = 600;

export function drawing() {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.ariaHidden = "true";
  svg.setAttribute("viewBox", "0 0 1000 100");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.append(path);
  return svg;
}

/** Where rows outnumber points, a point takes the highest of its rows, so that no brief peak is lost.
 * @type {(curve: Curve, view: Span) => string} */
export function outline({ values, seconds_per_row: step }, [first, last]) {
  const [from, to] = [Math.max(0, Math.floor(first / step) - 1), Math.min(values.length, Math.ceil(last / step) + 1)];
  const stride = Math.max(1, Math.ceil((to - from) / CURVE_POINTS));
  const points = [];
  for (let row = from; row < to; row += stride) {
    const x = (1000 * ((row + stride / 2) * step - first)) / (last - first);
    points.push([x, 100 - 90 * Math.max(...values.slice(row, row + stride))]);
  }
  const final = points.at(-1);
  if (!final) return "";
  const [left, right] = [Math.min(-9, points[0][0]), Math.max(1009, final[0])];
  return `M${[[left, 110], [left, points[0][1]], ...points, [right, final[1]], [right, 110]].join("L")}Z`;
}
