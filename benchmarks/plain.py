"""The plain way to do each command's work with transformers alone, in float32: the peers of `commands.py`.

python benchmarks/plain.py TASK MODEL_FOLDER FILE    # FILE has a JSON list of sentences or words on each line
"""

import json
import sys

import torch
import transformers


def order(folder):
    model, tokenizer = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder), _tokenizer(folder)

    def answer(sentences):
        marked = "".join(f" {k} {sentence}" for k, sentence in enumerate(sentences))
        return _generate(model, tokenizer(marked, return_tensors="pt"), len(sentences) + 1, beams=4)

    return answer


def words(folder):
    model, tokenizer = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder), _tokenizer(folder)

    def answer(bag):
        tokens = tokenizer(" " + " ".join(bag), return_tensors="pt")
        return _generate(model, tokens, tokens.input_ids.shape[1], beams=5)

    return answer


def score(folder):
    """Like the packaged scorer, it reads six sentences at a time, and moves on by three."""
    model, tokenizer = transformers.AutoModel.from_pretrained(folder), _tokenizer(folder)

    def answer(sentences):
        windows = [" ".join(sentences[k : k + 6]) for k in range(0, max(len(sentences) - 3, 1), 3)]
        return [model(**tokenizer(w, return_tensors="pt", truncation=True)).last_hidden_state.mean(1) for w in windows]

    return answer


def _tokenizer(folder):
    return transformers.AutoTokenizer.from_pretrained(folder)


def _generate(model, tokens, length, beams):
    """Exactly as many steps as an answer has, so the time does not depend on what the backbone would write."""
    return model.generate(**tokens, num_beams=beams, min_new_tokens=length, max_new_tokens=length)


if __name__ == "__main__":
    task, folder, file = sys.argv[1:]
    transformers.logging.set_verbosity_error()
    answer = {"order": order, "words": words, "score": score}[task](folder)
    with torch.no_grad(), open(file, encoding="utf-8") as lines:
        for line in lines:
            answer(json.loads(line))
