// Kendall's tau: 1, less twice the share of the pairs that are in the wrong order.
function tau(order, gold) {
  const places = order.map((slot) => gold.indexOf(slot));
  const inversions = places.flatMap((place, k) => places.slice(k + 1).filter((later) => later < place)).length;
  return 1 - (4 * inversions) / (order.length * (order.length - 1));
}

define("story", () => ({ story: 0, placed: [] }), ({ name, stories }, { story, placed }, set) => {
  const { sentences, gold, answer } = stories[story];
  const heading = paragraph(bold("Put this story in order. "), small(`Story ${story + 1} of ${stories.length}`));

  if (placed.length < sentences.length) {
    const cards = sentences.map((sentence, slot) => {
      const place = placed.indexOf(slot);
      const toggle = () => set({ placed: place < 0 ? [...placed, slot] : placed.filter((other) => other !== slot) });
      const look = { class: place < 0 ? "toy-card" : "toy-card toy-chosen", "data-key": slot, "aria-pressed": `${place >= 0}` };
      return button(place < 0 ? sentence : `${place + 1}. ${sentence}`, toggle, look);
    });
    const prompt = placed.length ? "Which comes next? Choose a sentence again to take it back." : "Choose the sentence that comes first.";
    return [[heading, cards], prompt];
  }

  const column = (who, order) => make("div", {}, paragraph(bold(`${who}: tau ${tau(order, gold).toFixed(2)}`)),
    order.map((slot, place) => {
      const right = gold[place] === slot;
      const note = make("small", { class: "toy-number" }, right ? "✓" : `belongs at ${gold.indexOf(slot) + 1}`);
      return make("div", { class: `toy-card ${right ? "toy-right" : "toy-wrong"}` }, note, `${place + 1}. ${sentences[slot]}`);
    }));
  const lead = Math.sign(tau(placed, gold) - tau(answer, gold));
  const result = [`${name} wins.`, "It is a draw.", "You win."][lead + 1];
  const controls = row(
    stories.length > 1 && button("Next story", () => set({ story: (story + 1) % stories.length, placed: [] }), { class: "toy-main" }),
    button("Try again", () => set({ placed: [] })),
  );
  const columns = make("div", { class: "toy-columns" }, column("You", placed), column(name, answer));
  return [[heading, columns, controls], `${result} Tau is 1 for the true order, 0 for a guess and −1 for the reverse.`];
});
