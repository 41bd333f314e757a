// Makes the network's picture zoomable, shows a node's neighbours, and labels what has room.
(() => {
  const figure = document.querySelector("#network");
  if (!figure) return;
  const FONT_SIZE = 12, LONGEST_LABEL = 24, SURE_LABELS = 20, MOST_ZOOM = 16, LEAST_DRAG = 4;
  const [svg, scene, labels, caption] =
    ["svg", ".scene", ".labels", ".chosen"].map((selector) => figure.querySelector(selector));
  const whole = svg.viewBox.baseVal, hint = caption.textContent;
  const view = { x: 0, y: 0, zoom: 1 };
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = getComputedStyle(labels).font;
  let current = null;

  const nodes = [...svg.querySelectorAll(".node")].map((link) => {
    const circle = link.querySelector("circle"), letters = [...link.dataset.label];
    const [x, y, radius] = [circle.cx, circle.cy, circle.r].map((each) => each.baseVal.value);
    const label = document.createElementNS(svg.namespaceURI, "text");
    label.textContent = letters.length > LONGEST_LABEL
      ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : link.dataset.label;
    const width = ruler.measureText(label.textContent).width;
    return { link, circle, label, x, y, radius, width, near: new Set([link]) };
  });
  const leaders = nodes.filter((node, place) =>
    nodes.findIndex((other) => other.link.classList[1] === node.link.classList[1]) === place);
  const byImportance = [...new Set([...leaders, ...nodes])];  // so that each colour has a label
  const byLink = new Map(nodes.map((node) => [node.link, node]));
  const nodeAt = (element) => byLink.get(element?.closest(".node"));
  for (const path of svg.querySelectorAll("path")) {
    const [one, other] = path.dataset.ends.split(" ").map((place) => nodes[place]);
    one.near.add(path).add(other.link);
    other.near.add(path).add(one.link);
  }

  // Discs grow more slowly than the picture, so that zooming in makes room.
  const radiusOf = (node) => node.radius / Math.sqrt(view.zoom);

  // Gives each label the first free spot beside its disc, the most important first.
  // It covers no other label. Only the first few may cover a disc, as that could pass for theirs.
  function placeLabels() {
    const matrix = scene.getScreenCTM(), pixel = 1 / matrix.a, height = (FONT_SIZE + 3) * pixel;
    const frame = svg.getBoundingClientRect();
    const start = new DOMPoint(frame.left, frame.top).matrixTransform(matrix.inverse());
    const end = new DOMPoint(frame.right, frame.bottom).matrixTransform(matrix.inverse());
    const wanted = current
      ? [current, ...nodes.filter((node) => node !== current && current.near.has(node.link))]
      : byImportance;
    const most = Math.ceil(frame.width * frame.height / (current ? 2000 : 12000));
    const taken = [], shown = [];
    const isFree = ({ x, y, half }) =>
      x - half > start.x && x + half < end.x && y - height > start.y && y + height < end.y &&
      taken.every((box) => Math.abs(box.x - x) > box.half + half || Math.abs(box.y - y) > height);
    const covers = ({ x, y, half }, node) =>
      Math.hypot(Math.max(Math.abs(node.x - x) - half, 0), Math.max(Math.abs(node.y - y) - height / 2, 0))
        < radiusOf(node) - pixel;
    for (const node of wanted) {
      const half = (node.width / 2 + 3) * pixel, radius = radiusOf(node), away = radius + height / 2;
      const free = [[0, away], [0, -away], [radius + half, 0], [-radius - half, 0]]
        .map(([dx, dy]) => ({ x: node.x + dx, y: node.y + dy, half })).filter(isFree);
      const spot = free.find((each) => !wanted.some((other) => covers(each, other))) ??
        (shown.length < SURE_LABELS && free[0]);
      if (spot) {
        node.label.setAttribute("x", spot.x);
        node.label.setAttribute("y", spot.y + height / 4);
        taken.push(spot);
        if (shown.push(node.label) === most) break;
      }
    }
    labels.style.fontSize = `${FONT_SIZE * pixel}px`;
    labels.replaceChildren(...shown);
  }

  function choose(node = null) {
    if (node === current) return;
    for (const element of current?.near ?? []) element.classList.remove("near", "current");
    for (const element of node?.near ?? []) element.classList.add("near");
    node?.link.classList.add("current");
    scene.classList.toggle("narrowed", Boolean(node));
    current = node;
    const link = document.createElement("a");
    if (node?.link.hasAttribute("href")) link.href = node.link.getAttribute("href");
    link.textContent = node?.link.textContent;
    caption.replaceChildren(node ? link : hint);
    placeLabels();
  }

  function moveTo(x, y) {
    const within = (value, length) => Math.min(0, Math.max(value, length * (1 - view.zoom)));
    view.x = within(x, whole.width);
    view.y = within(y, whole.height);
    scene.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.zoom})`);
    placeLabels();
  }

  function zoomBy(factor, point = { x: whole.width / 2, y: whole.height / 2 }) {
    const zoom = Math.max(1, Math.min(view.zoom * factor, MOST_ZOOM)), change = zoom / view.zoom;
    view.zoom = zoom;
    svg.classList.toggle("zoomed", zoom > 1);
    for (const node of nodes) node.circle.setAttribute("r", radiusOf(node));
    moveTo(point.x - (point.x - view.x) * change, point.y - (point.y - view.y) * change);
  }

  const pointOf = (event) =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

  const pointers = new Map();
  let dragged = 0, isFirstTap = false;
  svg.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    pointers.set(event.pointerId, pointOf(event));
    dragged = 0;
    isFirstTap = event.pointerType === "touch" && nodeAt(event.target) !== current;
  });
  addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const point = pointOf(event), other = [...pointers.values()].find((each) => each !== before);
    pointers.set(event.pointerId, point);
    dragged += distance(before, point) * svg.getScreenCTM().a;
    if (other) zoomBy(distance(point, other) / (distance(before, other) || 1), other);
    else moveTo(view.x + point.x - before.x, view.y + point.y - before.y);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
  svg.addEventListener("dragstart", (event) => event.preventDefault());
  svg.addEventListener("click", (event) => {
    const isByPointer = event.detail > 0;
    if (isByPointer && (dragged > LEAST_DRAG || isFirstTap)) event.preventDefault();
    if (isByPointer && isFirstTap) choose(nodeAt(event.target));  // a finger cannot hover
  });
  for (const type of ["pointermove", "pointerleave"]) {
    svg.addEventListener(type, (event) => {
      if (event.pointerType === "touch" || pointers.size) return;
      choose(nodeAt(event.target) ?? nodeAt(svg.querySelector(":focus-visible")));
    });
  }
  svg.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;  // the page must still scroll
    event.preventDefault();
    zoomBy(2 ** (-Math.max(-50, Math.min(event.deltaY, 50)) / 100), pointOf(event));
  }, { passive: false });
  for (const button of figure.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoomBy(Number(button.dataset.zoom)));
  }

  // The picture is one Tab stop, within which arrows go by rank.
  const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
  nodes[0].link.tabIndex = 0;
  figure.addEventListener("keydown", (event) => {
    const node = nodeAt(event.target);
    if (event.key === "Escape") choose();
    if (!node || !STEPS[event.key] || event.altKey) return;
    event.preventDefault();
    const next = nodes.at((nodes.indexOf(node) + STEPS[event.key]) % nodes.length);
    node.link.tabIndex = -1;
    next.link.tabIndex = 0;
    next.link.focus();
  });
  figure.addEventListener("focusin", (event) => {
    const node = nodeAt(event.target);
    if (!node || !node.link.matches(":focus-visible")) return;
    choose(node);
    moveTo(whole.width / 2 - node.x * view.zoom, whole.height / 2 - node.y * view.zoom);
  });
  figure.addEventListener("focusout", (event) => {
    if (event.relatedTarget && !figure.contains(event.relatedTarget)) choose();
  });

  for (const element of figure.querySelectorAll("[hidden]")) element.hidden = false;
  new ResizeObserver(placeLabels).observe(svg);
})();
