"""For maintainers: run the real models on the toys' texts, and store their answers. It takes about a minute.

The texts are model-written, and in no corpus that the models were trained on. Every answer is kept, right or wrong.
"""

import json

import pandas as pd

from reorderlib import data, lm, sentences, storage
from reorderlib.lab.toys import STORED, answers
from reorderlib.shuffle import shuffle_test

STORIES = [
    "Noor planted a pumpkin seed in May. By August the vine had covered half the garden. "
    "It bore one enormous pumpkin. She wheeled it to the village fair. The judges gave it second prize.",
    "A parcel arrived for the flat upstairs. Nobody was home, so Emil took it in. "
    "After a week it began to tick. He carried it out to the yard and opened it with a rake. "
    "Inside was a cuckoo clock.",
    "We ask whether pigeons can tell painters apart. Eight birds were trained on two sets of pictures. "
    "They were then shown works that they had never seen. Six of them chose correctly. "
    "Blurring the pictures made little difference.",
    "The ferry was late. Ines bought a coffee. She read the timetable twice. "
    "A gull stole a chip from the next table. At last a horn sounded in the fog.",
]
SHUFFLED = ["So she walked to work.", "Lena missed the bus.", "Her boss was not pleased.", "She arrived an hour late."]
PASSAGES = [
    "The lighthouse keeper ran out of oil in November. He radioed the mainland for more. A boat set out the next day. "
    "High waves forced it to turn back. That night he burned his own furniture. Every ship passed safely.",
    "The museum has closed its east wing. A leak was found there on Monday. Staff moved forty paintings to the cellar. "
    "None of them was damaged. Repairs will begin next week. The wing should reopen by spring.",
    "Cut the onions into thin rings. Fry them slowly in butter. When they are brown, add the stock. "
    "Let the soup simmer for half an hour. Pour it into bowls. Top each with bread and cheese.",
    "Pavel had never won a game of chess. He borrowed a book of openings. He studied it all winter. "
    "In March he challenged his sister. She beat him in nine moves. She had written the book.",
    "Swifts spend most of their lives in the air. They eat and even sleep on the wing. They land only to nest. "
    "Old roofs give them the gaps that they need. New buildings have few such gaps. Some towns now put up boxes.",
    "The bakery opens at six. The first customers are nurses from the night shift. Builders come in at seven. "
    "By nine the rye bread is gone. The afternoon is quiet. What is left goes to the shelter.",
]
BLOCK_SIZES = [1, 1, 2, 2, 3, 3]
BAGS = [
    "Traders said the market was quiet .",
    "The company expects higher profits next year .",
    "Investors bought shares of the marmalade maker .",
]


def main() -> None:
    rebart = sentences.ReBart.load("packaged:rebart")
    stored = {
        "story": answers.stories(rebart, list(map(data.split_sentences, STORIES)), "Re-BART"),
        "decoder": answers.decoding(rebart, SHUFFLED, "Re-BART"),
    }

    gpt2 = lm.CausalScorer("openai-community/gpt2")
    passages = [data.Document(str(k), data.split_sentences(text)) for k, text in enumerate(PASSAGES)]
    pairs = [shuffle_test(gpt2, [p], block_size=k, n_shuffles=1) for p, k in zip(passages, BLOCK_SIZES, strict=True)]
    stored["quiz"] = answers.quiz(pd.concat(pairs), passages, "GPT-2")

    ngram = lm.NgramLM.fit([sentence.words for sentence in data.load_tagged("conll2000", "train")], order=5)
    stored["beams"] = answers.searches(ngram, BAGS, [1, 2, 3, 5], "A 5-gram model of financial news")
    storage.write_text(STORED, json.dumps(stored, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
