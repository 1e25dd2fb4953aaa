// Zooming and panning. The picture scrolls in its window, so keys, wheels and fingers pan it as they would any page.
class Viewer {
  static MAX_AT_FIRST = 1.4;

  constructor(pane) {
    this.pane = pane;
    pane.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    pane.addEventListener("keydown", (event) => this.onKey(event));
    pane.addEventListener("pointerdown", (event) => this.onPress(event));
    for (const type of ["touchstart", "touchmove"]) {
      pane.addEventListener(type, (event) => this.onPinch(event), { passive: false });
    }
    addEventListener("resize", () => this.zoomed || this.fit());
  }

  // A picture starts whole. Once the reader has zoomed, the next keeps that scale and place.
  show(svg) {
    const { scrollLeft, scrollTop } = this.pane;
    this.svg = svg;
    this.pane.replaceChildren(svg);
    this.zoomed ? this.resize(this.scale) : this.fit();
    this.pane.scrollTo(scrollLeft, scrollTop);
  }

  get fitting() {
    const { width, height } = this.svg.viewBox.baseVal;
    return Math.min((this.pane.offsetWidth - 2) / width, (this.pane.offsetHeight - 2) / height, Viewer.MAX_AT_FIRST);
  }

  resize(scale) {
    this.scale = scale;
    this.svg.style.width = `${this.svg.viewBox.baseVal.width * scale}px`;
  }

  fit() {
    this.zoomed = false;
    this.resize(this.fitting);
  }

  // What is at (x, y) on the screen stays there.
  zoom(factor, x, y) {
    const frame = this.pane.getBoundingClientRect();
    x ??= frame.left + frame.width / 2;
    y ??= frame.top + frame.height / 2;
    const before = this.svg.getBoundingClientRect();
    this.zoomed = true;
    this.resize(Math.min(Math.max(this.scale * factor, Math.min(this.fitting, 0.5)), 6));
    const after = this.svg.getBoundingClientRect();
    const grown = after.width / before.width;
    this.pane.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
  }

  // Brings a part that is not wholly in sight to the middle. Firefox does not scroll to parts of an SVG by itself.
  reveal(element) {
    const frame = this.pane.getBoundingClientRect();
    const box = element.getBoundingClientRect();
    if (box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom) return;
    this.pane.scrollBy(
      box.left - frame.left - Math.max(frame.width - box.width, 0) / 2,
      box.top - frame.top - Math.max(frame.height - box.height, 0) / 2,
    );
  }

  onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(-Math.max(Math.min(event.deltaY, 30), -30) / 120), event.clientX, event.clientY);
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey) return;
    if (event.key === "+" || event.key === "=") this.zoom(1.3);
    if (event.key === "-") this.zoom(1 / 1.3);
    if (event.key === "0") this.fit();
  }

  onPress(press) {
    this.dragged = false;
    if (press.pointerType !== "mouse" || press.button || press.target === this.pane) return;
    const { scrollLeft, scrollTop } = this.pane;
    const drag = (move) => {
      const [across, down] = [press.clientX - move.clientX, press.clientY - move.clientY];
      this.dragged ||= Math.hypot(across, down) > 4;
      if (this.dragged) this.pane.scrollTo(scrollLeft + across, scrollTop + down);
    };
    addEventListener("pointermove", drag);
    addEventListener("pointerup", () => removeEventListener("pointermove", drag), { once: true });
  }

  onPinch(event) {
    if (event.touches.length !== 2) return;
    event.preventDefault();
    const [a, b] = event.touches;
    const gap = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    if (event.type === "touchmove") this.zoom(gap / this.gap, (a.clientX + b.clientX) / 2, (a.clientY + b.clientY) / 2);
    this.gap = gap;
  }
}
