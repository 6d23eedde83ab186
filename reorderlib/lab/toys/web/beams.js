define("beams", (data) => ({ bag: 0, size: Math.min(2, data.beam_sizes.length - 1), step: 0 }), (data, { bag, size, step }, set) => {
  const { words, unseen, searches } = data.bags[bag];
  const answers = searches[size].map((search) => search.at(-1)[0]);

  const column = (search, withCost) => make("div", {},
    paragraph(bold(withCost ? "With the future cost" : "Without the future cost")),
    search[step].map(([text, score, rank]) => {
      const leadsToAnswer = `${answers[withCost][0]} `.startsWith(`${text} `);
      const sum = withCost ? `rank ${rank.toFixed(2)} = score ${score.toFixed(2)} + future cost ${(rank - score).toFixed(2)}` : `score ${score.toFixed(2)}`;
      return make("div", { class: leadsToAnswer ? "toy-card toy-chosen" : "toy-card" }, text, make("br", {}), small(sum));
    }));
  const controls = row(
    stepper(step, words.length, set),
    menu("Beam size", data.beam_sizes, size, (size) => set({ size })),
    data.bags.length > 1 && menu("Bag", data.bags.map((_, k) => k + 1), bag, (bag) => set({ bag, step: 0 })),
  );
  const elements = [
    paragraph(bold(`${data.name} orders this bag: `), words.map((word) => make("span", { class: "toy-word" }, word))),
    unseen.length > 0 && paragraph(`It has never seen ${unseen.map((word) => `“${word}”`).join(", ")}. To the model, all unseen words are the same word.`),
    controls,
    make("div", { class: "toy-columns" }, searches[size].map(column)),
  ];
  const [without, withCost] = answers.map(([, score]) => score.toFixed(2));
  const status = step < words.length - 1
    ? `After ${step + 1} of ${words.length} words. Each beam has its best first, and blue leads to the answer.`
    : `Done. The answer scores ${without} without the future cost, and ${withCost} with it. Higher is better.`;
  return [elements, status];
});
