// Pans and zooms the graph, traces a note's links, and shows as many titles as there is room for.
const svg = document.getElementById("graph");
if (svg) enliven(svg);

function enliven(svg) {
  const view = svg.viewBox.baseVal;
  const whole = { x: view.x, y: view.y, width: view.width, height: view.height };
  const dots = [...svg.querySelectorAll(".dot")].reverse().map((element) => {
    const { e: x, f: y } = element.parentNode.transform.baseVal[0].matrix;
    const radius = element.querySelector("circle").r.baseVal.value;
    const text = element.querySelector("text");
    return { element, text, x, y, radius, width: text.getComputedTextLength() };
  });
  const lines = [...svg.querySelectorAll("line")].map((element) => ({
    element,
    ends: element.dataset.ends.split(" ").map((place) => dots[place]),
  }));
  const scale = () => svg.getScreenCTM().a;
  let traced = [];

  // Dots come most linked first, so where two titles collide the busier note keeps its own.
  function label() {
    const k = scale();
    svg.style.setProperty("--pixel", 1 / k);
    svg.style.setProperty("--dot", Math.min(1, 0.3 + k));
    const shown = traced.length ? traced : dots;
    const taken = shown.map(({ x, y, radius }) => ({ x: x * k, y: y * k, width: 2 * radius, height: radius }));
    for (const dot of dots) dot.element.classList.add("crowded");
    for (const dot of shown) {
      const half = dot.width / 2 + 4;
      const x = Math.min(Math.max(dot.x * k, half), whole.width * k - half); // inside the frame
      dot.text.setAttribute("x", x - dot.x * k);
      const box = { x, y: dot.y * k + dot.radius + 10, width: dot.width + 8, height: 14 };
      const hits = (other) =>
        2 * Math.abs(box.x - other.x) < box.width + other.width && 2 * Math.abs(box.y - other.y) < box.height + other.height;
      const prominent = dot === shown[0] || dot.radius > 9;
      if (taken.slice(prominent ? shown.length : 0).some(hits)) continue;
      taken.push(box);
      dot.element.classList.remove("crowded");
    }
  }

  function trace(target) {
    const dot = dots.find(({ element }) => element.contains(target));
    if (dot === traced[0]) return;
    const own = lines.filter(({ ends }) => ends.includes(dot));
    traced = dot ? [...new Set([dot, ...own.flatMap(({ ends }) => ends)])] : [];
    const near = new Set([...own, ...traced]);
    for (const each of [...dots, ...lines]) each.element.classList.toggle("near", near.has(each));
    svg.classList.toggle("tracing", Boolean(dot));
    label();
  }

  function zoom(factor, { x, y } = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
    const by = Math.min(Math.max(view.width / factor, whole.width / 12), whole.width * 1.5) / view.width;
    const zoomed = { x: x - (x - view.x) * by, y: y - (y - view.y) * by, width: view.width * by, height: view.height * by };
    Object.assign(view, factor ? zoomed : whole);
    label();
  }

  for (const button of document.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
  }
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    zoom(Math.exp(-event.deltaY / 400), at);
  });
  svg.addEventListener("pointermove", (event) => {
    if (!event.buttons) return trace(event.target);
    view.x -= event.movementX / scale();
    view.y -= event.movementY / scale();
  });
  svg.addEventListener("pointerleave", () => trace(null));
  for (const { element } of dots) {
    element.addEventListener("focus", () => trace(element));
    element.addEventListener("blur", () => trace(null));
  }
  new ResizeObserver(label).observe(svg);
}
