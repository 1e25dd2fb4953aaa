// The slider chooses a frame, and opening a block chooses one of that frame's views.
const byId = (id) => document.getElementById(id);
const frames = JSON.parse(byId("data").textContent);
const [slider, pane] = [byId("step"), byId("diagram")];
const viewer = new Viewer(pane);
const inspector = new Inspector(byId("inspector"));
let frame = Number(byId("network").dataset.kept);
let view = 0;
let timer = null;
let lingering = null;

const partOf = (element) => frames[frame].views[view][element.dataset.part];
const partAt = (event) => event.target.closest("[data-part][tabindex]");
const copyOf = (id) => byId(id).content.cloneNode(true);

function showView(number) {
  view = number;
  clearTimeout(lingering);
  inspector.hide();
  const content = copyOf(`view-${frame}-${view}`);
  byId("legend").replaceChildren(content.querySelector("ul"));
  for (const element of content.querySelectorAll("[data-part]")) {
    const { title, effect, neurons, opens } = partOf(element);
    if (!effect && !neurons.length && opens === null) continue;
    element.setAttribute("tabindex", 0);
    element.setAttribute("role", "button");
    element.setAttribute("aria-label", title);
    if (opens !== null) element.setAttribute("aria-expanded", false);
  }
  viewer.show(content.querySelector("svg"));
  byId("fold").hidden = view === 0;
}

function showFrame(number) {
  frame = number;
  const content = copyOf(`frame-${frame}`);
  byId("caption").replaceChildren(...content.querySelector("p").childNodes);
  byId("regions")?.replaceChildren(content.querySelector("svg"));
  for (const mark of document.querySelectorAll("g[id^=now-]")) mark.classList.toggle("now", mark.id === `now-${frame}`);
  showView(0);
  const added = pane.querySelector("[data-new]");
  if (added) viewer.reveal(added);
  if (slider) slider.value = frame;
  slider?.setAttribute("aria-valuetext", byId("caption").textContent);
}

function inspect(element, pinned) {
  clearTimeout(lingering);
  inspector.show(element, partOf(element), frames[frame].neurons, pinned);
}

function activate(element) {
  const { opens, neurons } = partOf(element);
  if (opens === null) return inspect(element, true);
  const before = new Set(frames[frame].views[view].map((part) => part.title));
  showView(opens);
  const parts = [...pane.querySelectorAll("[tabindex]")];
  const revealed = parts.filter((each) => !before.has(partOf(each).title));
  const first = revealed.find((each) => neurons.includes(partOf(each).neurons[0]));
  (first ?? pane).focus({ preventScroll: true });
  if (first) viewer.reveal(first);
}

function play(on) {
  clearInterval(timer);
  byId("play").textContent = on ? "Pause" : "Play";
  const advance = () => {
    showFrame((frame + 1) % frames.length);
    if (frame === frames.length - 1) play(false);
  };
  timer = on ? setInterval(advance, 1000) : null;
  if (on) advance();
}

function dismiss() {
  if (inspector.card.contains(document.activeElement)) inspector.element.focus();
  inspector.hide();
}

// On the way to a card's buttons the pointer crosses other parts, so such a card gives way only where the pointer rests.
pane.addEventListener("pointermove", (event) => {
  clearTimeout(lingering);
  const element = partAt(event);
  if (event.pointerType === "touch" || inspector.pinned || !element || element === inspector.element) return;
  if (inspector.hasButtons) lingering = setTimeout(inspect, 200, element, false);
  else inspect(element, false);
});
pane.addEventListener("pointerleave", () => clearTimeout(lingering));
pane.closest(".stage").addEventListener("pointerleave", () => inspector.pinned || inspector.hide());
pane.addEventListener("click", (event) => {
  if (!viewer.dragged) partAt(event) ? activate(partAt(event)) : inspector.hide();
});
pane.addEventListener("focusin", (event) => {
  if (!partAt(event)?.matches(":focus-visible")) return;
  viewer.reveal(partAt(event));
  inspect(partAt(event), true);
});
pane.addEventListener("keydown", (event) => {
  const element = partAt(event);
  if (!element || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  activate(element);
  if (element.isConnected) (inspector.card.querySelector(".members button") ?? inspector.card).focus();
});
addEventListener("keydown", (event) => event.key === "Escape" && dismiss());
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
byId("close").addEventListener("click", dismiss);
byId("zoom-in").addEventListener("click", () => viewer.zoom(1.3));
byId("zoom-out").addEventListener("click", () => viewer.zoom(1 / 1.3));
byId("fit").addEventListener("click", () => viewer.fit());
byId("fold").addEventListener("click", () => {
  showView(0);
  pane.focus();
});
byId("play")?.addEventListener("click", () => play(timer === null));
slider?.addEventListener("input", () => {
  play(false);
  showFrame(slider.valueAsNumber);
});
showFrame(frame);
