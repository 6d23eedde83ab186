// `sides` has the side of each question's original, 0 or 1, and `given` has the player's answers.
const start = ({ questions }) => ({ question: 0, given: [], sides: questions.map(() => Math.round(Math.random())) });

define("quiz", start, (data, { question, given, sides }, set) => {
  const { name, questions } = data;
  const { original, shuffle, block_size, model_is_right } = questions[question];
  const answered = given.length > question;
  const last = question === questions.length - 1;

  const cards = [0, 1].map((side) => {
    const right = side === sides[question];
    const text = `${"AB"[side]}. ${right ? original : shuffle}`;
    if (!answered) return button(text, () => set({ given: [...given, side] }), { class: "toy-card" });
    const look = right ? "toy-right" : side === given[question] ? "toy-wrong" : "";
    return make("div", { class: `toy-card ${look}` }, text);
  });
  const moved = block_size === 1 ? "single sentences" : `blocks of ${block_size} sentences`;
  const heading = paragraph(bold("Which is the original? "),
    small(`Question ${question + 1} of ${questions.length}. The shuffle moves ${moved}.`));
  if (!answered) return [[heading, cards], "Choose A or B."];

  const yours = given.filter((side, k) => side === sides[k]).length;
  const theirs = questions.slice(0, given.length).filter((asked) => asked.model_is_right).length;
  let status = `${given[question] === sides[question] ? "Right" : "Wrong"}: the original is ${"AB"[sides[question]]}. `
    + `${name} was ${model_is_right ? "right" : "wrong"}. You: ${yours} of ${given.length}. ${name}: ${theirs} of ${given.length}.`;
  if (last) status += ` That was the last question. ${[`${name} wins.`, "It is a draw.", "You win."][Math.sign(yours - theirs) + 1]}`;
  const next = last ? ["Start again", () => set(start(data))] : ["Next question", () => set({ question: question + 1 })];
  return [[heading, cards, row(button(...next, { class: "toy-main" }))], status];
});
