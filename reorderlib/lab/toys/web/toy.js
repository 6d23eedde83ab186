// What the toys share. Text only ever becomes a text node, so that no sentence can turn into markup.
function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child !== false));
  return element;
}

const paragraph = (...children) => make("p", {}, ...children);
const bold = (text) => make("b", {}, text);
const small = (text) => make("small", {}, text);
const row = (...children) => make("div", { class: "toy-row" }, ...children);
const range = (n) => [...Array(n).keys()];
const button = (label, onclick, attributes = {}) =>
  make("button", { type: "button", "data-key": label, onclick, ...attributes }, label);

function menu(label, names, chosen, choose) {
  const options = names.map((name, k) => make("option", { selected: k === chosen }, name));
  const onchange = (event) => choose(event.target.selectedIndex);
  return make("label", {}, `${label} `, make("select", { "data-key": label, "aria-label": label, onchange }, options));
}

// Back and Next, for a state whose `step` counts from 0.
const stepper = (step, steps, set) => [
  button("Back", () => set({ step: step - 1 }), { disabled: step === 0 }),
  button("Next step", () => set({ step: step + 1 }), { disabled: step === steps - 1, class: "toy-main" }),
];

// `view(data, state, set)` returns a toy's elements, and a sentence about its state. `set(changes)` draws it again.
// A custom element comes to life whenever it enters the page, which in JupyterLab can be long after its script ran.
function define(kind, start, view) {
  if (customElements.get(`reorderlib-${kind}`)) return;
  customElements.define(`reorderlib-${kind}`, class extends HTMLElement {
    connectedCallback() {
      if (this.state) return;
      this.data = JSON.parse(this.dataset.toy);
      this.state = start(this.data);
      this.board = make("div", {});
      this.status = make("p", { role: "status" });
      // While the page is being parsed, the plain version that we replace may be yet to arrive.
      const show = () => this.replaceChildren(this.board, this.status);
      if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", show);
      else show();
      this.draw();
    }

    draw() {
      const [elements, status] = view(this.data, this.state, (changes) => this.change(changes));
      this.board.replaceChildren(...elements.flat().filter((element) => element !== false));
      this.status.textContent = status;
    }

    // The keyboard's focus stays on its control or, if that is gone, moves to the likeliest next one.
    change(changes) {
      const key = document.activeElement?.dataset.key;
      Object.assign(this.state, changes);
      this.draw();
      const controls = [...this.querySelectorAll("button:enabled, select")];
      const same = controls.find((control) => control.dataset.key === key);
      (same ?? this.querySelector(".toy-main:enabled") ?? controls[0])?.focus({ preventScroll: true });
    }
  });
}
