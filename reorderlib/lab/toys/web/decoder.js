// The weight of each token at one step, averaged over some layers and attention heads.
function attention({ shape: [, nHeads, nSteps, nTokens], weights }, layers, heads, step) {
  const bytes = atob(weights);
  const starts = layers.flatMap((layer) => heads.map((head) => ((layer * nHeads + head) * nSteps + step) * nTokens));
  const weight = (position) => (bytes.charCodeAt(position) / 255) ** 2;
  return range(nTokens).map((token) => starts.reduce((sum, start) => sum + weight(start + token), 0) / starts.length);
}

// In the menus, 0 is the mean of all, and k + 1 is number k.
define("decoder", (data) => ({ step: 0, layer: data.shape[0], head: 0 }), (data, { step, layer, head }, set) => {
  const { name, sentences, order, probabilities, tokens, slots, markers, shape: [nLayers, nHeads] } = data;
  const chosen = (choice, n) => (choice ? [choice - 1] : range(n));
  const weights = attention(data, chosen(layer, nLayers), chosen(head, nHeads), step);
  const onText = weights.filter((_, k) => slots[k] >= 0);
  const brightest = Math.max(...onText) || 1;
  const percent = (share) => `${(100 * share).toFixed(1)}%`;

  const token = (k) => make("span", {
    class: markers.includes(k) ? "toy-token toy-marker" : "toy-token",
    style: `background: rgba(240, 140, 0, ${(0.75 * weights[k]) / brightest})`,
    title: `attention ${percent(weights[k])}`,
  }, tokens[k]);
  const cards = sentences.map((_, slot) => {
    const place = order.indexOf(slot);
    const probability = probabilities[step][slot];
    return make("div", { class: place === step ? "toy-card toy-chosen" : "toy-card" },
      make("span", { class: "toy-number" }, place < step ? small(`placed at ${place + 1}`) : bold(percent(probability))),
      range(tokens.length).filter((k) => slots[k] === slot).map(token),
      make("span", { class: "toy-bar", style: `width: ${100 * probability}%` }));
  });
  const menus = row(
    menu("Layer", ["mean", ...range(nLayers)], layer, (layer) => set({ layer })),
    menu("Attention head", ["mean", ...range(nHeads)], head, (head) => set({ head })),
  );
  const elsewhere = Math.max(0, 1 - onText.reduce((sum, weight) => sum + weight));
  const key = small("Blue is the probability that a sentence comes next. Orange is attention, relative to the brightest token. "
    + `The start and end tokens, which are not shown, take ${percent(elsewhere)} of it.`);
  const heading = paragraph(bold(`${name}, step ${step + 1} of ${order.length}: which sentence comes next?`));
  const soFar = order.slice(0, step + 1).map((slot) => sentences[slot]).join(" ");
  return [[heading, cards, row(stepper(step, order.length, set)), menus, paragraph(key)], `So far: ${soFar}`];
});
