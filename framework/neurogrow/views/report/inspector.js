// The card that describes a neuron, or lists a block's. Users' names enter it only as text nodes.
function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

class Inspector {
  constructor(card) {
    this.card = card;
  }

  // A pinned card stays when the pointer moves on.
  show(element, part, neurons, pinned) {
    this.hide();
    element.classList.add("inspected");
    const details = make("div");
    const members = [...(part.effect ? [part.effect] : []), ...part.neurons.map((place) => neurons[place])];
    Object.assign(this, { element, pinned, hasButtons: members.length > 1 });
    const buttons = members.map((neuron) => make("button", neuron.name));
    const choose = (place) => {
      buttons.forEach((button, each) => button.setAttribute("aria-pressed", each === place));
      const heading = members.length > 1 || members[place].name !== part.title ? [make("h4", members[place].name)] : [];
      details.replaceChildren(...heading, ...Inspector.describe(members[place]));
    };
    buttons.forEach((button, place) => button.addEventListener("click", () => choose(place)));
    const list = make("div", ...(members.length > 1 ? buttons : []), part.unlisted ? `and ${part.unlisted} more` : "");
    list.className = "members";
    if (members.length) choose(0);
    const hint = part.opens === null ? [] : [make("p", "Click the block, or press Enter, to open it.")];
    this.card.querySelector("h3").textContent = part.title;
    this.card.querySelector(".content").replaceChildren(...hint, list, details);
    this.card.classList.toggle("pinned", pinned);
    this.card.hidden = false;
    this.card.scrollTop = 0;
    if (pinned) this.card.scrollIntoView({ block: "nearest" });
  }

  hide() {
    this.element?.classList.remove("inspected");
    Object.assign(this, { element: null, pinned: false, hasButtons: false });
    this.card.hidden = true;
  }

  static describe(neuron) {
    const facts = make("dl", ...neuron.facts.flatMap(([name, value]) => [make("dt", name), make("dd", value)]));
    const rows = neuron.rows.map((cells) => {
      const row = make("tr", ...cells.slice(0, -1).map((cell) => make("td", cell)));
      const share = cells.at(-1);
      row.lastChild.className = share < 0 ? "weight negative" : "weight";
      row.lastChild.style.setProperty("--share", Math.abs(share));
      return row;
    });
    const headings = make("tr", ...neuron.headings.map((heading) => make("th", heading)));
    return [facts, rows.length ? make("table", headings, ...rows) : "", make("p", neuron.rest)];
  }
}
