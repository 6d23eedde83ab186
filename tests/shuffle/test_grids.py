"""The grid corpus, and the models of the shuffle test's timeline."""

import hashlib
import itertools
import math
import random
import tarfile
from collections import Counter

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from torch.nn import functional as F

from reorderlib import data, permutations, pretrained, training
from reorderlib.data import downloads, grids
from reorderlib.errors import Unavailable
from reorderlib.shuffle import reversal_test, shuffle_test
from reorderlib.shuffle.generative_grid import GenerativeExtendedGrid, GenerativeGrid
from reorderlib.shuffle.lexical_grid import EPSILON, LexicalGrid
from reorderlib.shuffle.neural_grid import NeuralGrid
from reorderlib.training import Recipe

WORDS = ["ADA", "BEN", "BOAT", "CAKE", "DOG", "FARMER", "1/2", "U.S."]
SMALL = {"size": 8, "filters": 6, "width": 3, "pool": 4, "length": 150}


def invented(seed, n_sentences=5, coherent=False):
    """Columns and features. In a coherent grid an entity is an object and then a subject; the others are noise."""
    rng, columns = random.Random(seed), {}
    for k, word in enumerate(rng.sample(WORDS, 5)):
        column = [*rng.choices("SOX-", [1, 1, 1, 4], k=n_sentences - 1), rng.choice("SOX")]
        chained = ("-" * k + ("OS" if k < n_sentences - 1 else "X")).ljust(n_sentences, "-")
        columns[word] = chained if coherent else "".join(rng.sample(column, n_sentences))
    return columns, {word: f"00{rng.randrange(2)}{rng.choice('03')}00000" for word in columns}


NOISE = [invented(seed, n) for seed, n in enumerate([2, 5, 5, 7, 3, 9, 4, 6])]
NOISE_ROWS = [grids.rows(*grid) for grid in NOISE]
COHERENT = [grids.rows(*invented(seed, coherent=True)) for seed in range(24)]
NETWORKS = {
    "plain": lambda rows, **sizes: NeuralGrid(**SMALL | sizes),
    "extended": lambda rows, **sizes: NeuralGrid(extended=True, **SMALL | sizes),
    "lexical": lambda rows, **sizes: LexicalGrid(rows, **SMALL | sizes),
}


def with_random_weights(model):
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return model


# The corpus


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """Three invented articles in the authors' layout, which stand in for the released ones."""
    files = {}
    for part, folder, number in [
        ("train", "EGrid.train_dev", 1),
        ("dev", "EGrid.train_dev", 2),
        ("test", "final_test", 3),
    ]:
        stem = f"{folder}/wsj_000{number}.pos.text.parsed.ner"
        files[f"wsj.{part}"] = f"data/{stem}\n"
        files[f"{stem}.EGrid"] = "     TEA S - O\n     1/2 X - -\n"
        files[f"{stem}.Feats"] = "   1/2 0 0 0 4 0 0 0 0 0\n   TEA 0 1 0 0 0 1 0 2 1\n"
    digest = hashlib.sha256("".join(f"{name}\0{files[name]}" for name in sorted(files)).encode()).hexdigest()
    monkeypatch.setitem(downloads.FILES["wsj-grids/data"], "contents_sha256", digest)
    monkeypatch.setenv("REORDERLIB_CACHE", str(tmp_path))
    monkeypatch.delenv("REORDERLIB_DATA", raising=False)
    files[f"{stem}.EGrid-1"] = "a stored shuffle, which is not used"
    for kind in ("EGrid", "Feats"):  # the source has 63 articles that no split lists
        files[f"EGrid.train_dev/wsj_0009.pos.text.parsed.ner.{kind}"] = "   TEA S\n"
    for name, text in files.items():
        (file := tmp_path / "wsj-grids/data" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    return tmp_path / "wsj-grids/data"


def pack(folder, inside):
    with tarfile.open(archive := folder.with_name("data.tar.xz"), "w:xz", preset=0) as packed:
        packed.add(folder, inside)
    folder.rename(folder.with_name("elsewhere"))
    return archive


@pytest.mark.parametrize("kept_as", ["folder", "folder from Windows", ".", "data"])
def test_the_grids_load_from_a_folder_or_an_archive(checkout, kept_as):
    if kept_as == "folder from Windows":
        for file in filter(lambda path: path.is_file(), checkout.rglob("*")):
            file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    elif kept_as != "folder":
        pack(checkout, kept_as)
    rows = ["1/2/X/000400000 TEA/S/010001021", "-", "TEA/O/010001021"]
    assert data.load("wsj-grids", "dev") == [data.Document("wsj_0002", rows)]
    assert [entity.word for entity in grids.read(rows).entities] == ["1/2", "TEA"]
    [ordered] = data.load("wsj-grids-with-order", "test")
    assert [entity.word for entity in grids.read(ordered.sentences).entities] == ["TEA", "1/2"]


@pytest.mark.parametrize("fault", ["absent", "incomplete", "altered", "truncated", "no archive"])
def test_missing_or_wrong_grids_are_refused_with_instructions(checkout, fault, caplog):
    file = next(checkout.rglob("wsj_0001*.Feats"))
    if fault == "incomplete":
        file.unlink()
    elif fault == "altered":
        file.write_text("TEA 1")
    elif fault == "absent":
        pack(checkout, ".").unlink()
    else:
        archive = pack(checkout, ".")
        archive.write_bytes(archive.read_bytes()[:300] if fault == "truncated" else b"<html>")
    with pytest.raises(Unavailable, match=r"(?s)git clone.*wsj-grids.*sparse-checkout.*checkout d9995f5"):
        data.load("wsj-grids")
    assert ("wrong checksum" in caplog.text) == (fault != "absent")


def test_the_published_split_has_its_published_size():
    try:
        parts = data.CORPORA["wsj-grids"]()
    except Unavailable as error:
        pytest.skip(str(error))
    assert [len(part) for part in parts.values()] == [1240, 138, 1053]
    assert len({document.id for part in parts.values() for document in part}) == 1378 + 1053


@given(st.integers(0, 999), st.permutations(range(6)))
def test_shuffling_the_rows_shuffles_every_column_and_moves_no_entity(seed, order):
    columns, features = invented(seed, 6)
    grid = grids.read(permutations.apply(order, grids.rows(columns, features)))
    assert [(entity.word, entity.features) for entity in grid.entities] == sorted(features.items())
    found = [[grids.ROLES[role] for role in column] for column in grid.roles]
    assert found == [permutations.apply(order, list(columns[word])) for word in sorted(columns)]


def test_what_is_no_grid_is_refused():
    with pytest.raises(ValueError, match=r"'It rained\.' is no row of an entity grid"):
        GenerativeGrid().fit([["It rained.", "We left."]])
    with pytest.raises(ValueError, match=r"lengths are \[1, 2\]"):
        grids.rows({"a": "S", "b": "SO"})
    with pytest.raises(ValueError, match="call its `fit` first"):
        GenerativeGrid()(NOISE_ROWS)
    with pytest.raises(ValueError, match="no entity"):
        GenerativeGrid().fit([["-", "-"]])
    with pytest.raises(ValueError, match="no cell with the role 'O'"):
        GenerativeExtendedGrid().fit([grids.rows({"a": "SX-"})])
    with pytest.raises(ValueError, match="lower min_documents"):
        LexicalGrid(NOISE_ROWS[:1])
    with pytest.raises(ValueError, match="length at least"):
        NeuralGrid(length=10)


def test_the_reversal_test_leaves_out_palindromes(caplog):
    documents = [list("abc"), list("aba"), list("cb")]
    records = reversal_test(lambda texts: [-ord(text[0]) for text in texts], documents)
    assert records[["id", "order", "outcome"]].values.tolist() == [["0", [2, 1, 0], "win"], ["2", [1, 0], "loss"]]
    assert list(records) == list(shuffle_test(lambda texts: [0] * len(texts), documents))
    assert records.attrs["left_out"] == {1: 1}
    assert "1 of 3 documents" in caplog.text


# The generative grids


def cells(columns, features):
    for word, column in columns.items():
        for k, role in enumerate(column):
            yield (*f"^^{column}"[k : k + 2], min(len(column.replace("-", "")), 4)), features[word], role


def test_the_generative_grid_is_a_product_of_smoothed_counts():
    seen = Counter((context, role) for grid in NOISE[:5] for context, _, role in cells(*grid))

    def probability(context, role):
        return (seen[context, role] + 1) / sum(seen[context, other] + 1 for other in "SOX-")

    expected = [sum(math.log(probability(context, role)) for context, _, role in cells(*grid)) for grid in NOISE]
    assert GenerativeGrid().fit(NOISE_ROWS[:5])([*NOISE_ROWS, [], ["-"]]) == pytest.approx([*expected, 0, 0])


def test_the_extended_grid_is_a_regression_on_every_cell():
    def indicators(context, features):
        alone = [f"{k}: {part}" for k, part in enumerate(context)]
        return dict.fromkeys([*alone, str(context), *(f"{context} {k}: {x}" for k, x in enumerate(features))], 1)

    train, vectorizer = [cell for grid in NOISE[:5] for cell in cells(*grid)], DictVectorizer(sparse=False)
    inputs = vectorizer.fit_transform(indicators(*cell[:2]) for cell in train)
    regression = LogisticRegression(tol=1e-8, max_iter=999).fit(inputs, ["SOX-".index(cell[2]) for cell in train])
    expected = []
    for grid in NOISE:
        log_probs = regression.predict_log_proba(vectorizer.transform(indicators(*cell[:2]) for cell in cells(*grid)))
        expected.append(sum(row["SOX-".index(cell[2])] for row, cell in zip(log_probs, cells(*grid), strict=True)))
    assert GenerativeExtendedGrid().fit(NOISE_ROWS[:5])(NOISE_ROWS) == pytest.approx(expected, rel=1e-3)


# The neural grids


def plain_scores(model, documents):
    """The papers' network as they state it: on the whole padded sequence, with torch's own layers."""
    _, _, width, pool, length, _ = model.settings
    length -= (length - width + 1) % pool  # no window is left over
    sequences = []
    for rows in documents:
        symbols = [0] * width + [s for column in model.columns(grids.read(rows)).tolist() for s in column + [0] * width]
        sequences.append([0] * (length - len(symbols)) + symbols)
    values = F.conv1d(model.embedding[torch.tensor(sequences)].mT, model.filters)
    if isinstance(model, LexicalGrid):
        statistics = (None, None) if model.training else (model.mean, model.variance)
        values = F.batch_norm(values, *statistics, training=model.training, eps=EPSILON)
    return F.max_pool1d(F.relu(values + model.bias[:, None]), pool).mT.flatten(1) @ model.output.flip(0).flatten()


@pytest.mark.parametrize(("width", "pool", "length"), [(3, 4, 150), (4, 2, 47), (1, 1, 40), (2, 7, 60)])
@pytest.mark.parametrize("name", NETWORKS)
def test_scores_and_gradients_are_those_of_the_plain_network(name, width, pool, length):
    sizes = {"width": width, "pool": pool, "length": length} | ({} if name == "lexical" else {"dropout": 0})
    model = with_random_weights(NETWORKS[name](NOISE_ROWS, **sizes))
    model._before_scoring(NOISE_ROWS)
    documents = [*NOISE_ROWS, [], ["-"]]
    assert model(documents) == pytest.approx(plain_scores(model, documents).tolist(), rel=1e-4, abs=1e-4)

    model.train()
    shuffles = [permutations.apply(permutations.distinct_shuffles(rows, 1, 7)[0], rows) for rows in NOISE_ROWS]
    original, shuffled = plain_scores(model, NOISE_ROWS + shuffles).chunk(2)
    losses = model.loss([(rows, 7) for rows in NOISE_ROWS]), F.relu(1 - original + shuffled)
    assert losses[0].tolist() == pytest.approx(losses[1].tolist(), abs=2e-3)
    for ours, theirs in zip(*(torch.autograd.grad(x.sum(), list(model.parameters())) for x in losses), strict=True):
        torch.testing.assert_close(ours, theirs, atol=2e-3, rtol=1e-3)


def test_which_mentions_share_a_symbol():
    columns = {"A": "SO", "B": "SO", "NAME": "SO", "ONCE": "S-", "PLACE": "SO", "PLURAL": "SO"}
    features = dict.fromkeys(columns, "0" * 9) | {"NAME": "001000000", "PLACE": "000200000", "PLURAL": "000010000"}
    rows = grids.rows(columns, features)
    vocabulary = [grids.rows({"A": "SO", "B": "S-"})] * 2 + [grids.rows({"NAME": "SO"})]
    expected = {"plain": "ab ab ab ac ab ab", "extended": "ab ab cd ef gh ab", "lexical": "ab cd ed ef ed ed"}
    for name, make in NETWORKS.items():
        symbols, letters = make(vocabulary).columns(grids.read(rows)).tolist(), {}
        spelled = ["".join(letters.setdefault(s, chr(ord("a") + len(letters))) for s in column) for column in symbols]
        assert " ".join(spelled) == expected[name]


def test_long_grids_lose_their_rare_entities(caplog):
    def occurrences(n_sentences, length):
        rows = grids.rows({word: ("S" * k).ljust(n_sentences, "-") for word, k in {"A": 2, "B": 1, "C": 3}.items()})
        model = NeuralGrid(**SMALL | {"length": length})
        model([rows])
        return [column.count(column[0]) for column in model.columns(grids.read(rows)).tolist()]

    assert [occurrences(n, 999) for n in (20, 21, 80, 81)] == [[2, 1, 3], [2, 3], [2, 3], [3]]
    assert not caplog.text
    assert occurrences(20, 60) == [2, 3]
    assert "1 of 1 grids exceed 60 symbols" in caplog.text


@pytest.mark.parametrize("name", NETWORKS)
def test_the_order_of_the_listed_entities_counts_only_on_request(name):
    model, (columns, features) = with_random_weights(NETWORKS[name](NOISE_ROWS)), NOISE[3]
    listings = [{word: columns[word] for word in words} for words in itertools.permutations(columns)][::30]
    assert len({model([grids.rows(listing, features)])[0] for listing in listings}) == 1
    assert len({model([grids.rows(listing, features, keep_order=True)])[0] for listing in listings}) == len(listings)


@pytest.mark.parametrize("keep_order", [False, True])
def test_entities_listed_by_first_mention_give_the_answer_away_only_on_request(keep_order):
    """Every sentence has one entity of its own, so nothing but the order of the list tells the true order."""
    documents = []
    for seed in range(232):
        words = random.Random(seed).sample(WORDS, 4)
        documents.append(
            grids.rows(dict(zip(words, ["S---", "-S--", "--S-", "---S"], strict=True)), keep_order=keep_order)
        )
    model = NeuralGrid(**SMALL | {"filters": 16, "pool": 1, "length": 40}, dropout=0)
    model.fit(documents[:32], Recipe(40, 8, 5e-2, precision="float32"))
    accuracy = shuffle_test(model, documents[32:], n_shuffles=1).correct.mean()
    assert accuracy > 0.95 if keep_order else 0.35 < accuracy < 0.62


@pytest.mark.parametrize("name", NETWORKS)
def test_the_networks_learn_and_end_with_their_best_dev_score(name):
    model = NETWORKS[name](COHERENT[:16], filters=16)
    curve = model.fit(COHERENT[:16], Recipe(40, 8, 3e-2, evaluations=2), dev=COHERENT[16:])
    assert shuffle_test(model, COHERENT[16:]).correct.mean() == curve.accuracy.max() > 0.85


def test_training_resumes_to_the_same_scores_and_only_with_the_same_vocabulary(tmp_path, monkeypatch):
    monkeypatch.setitem(training.train.__kwdefaults__, "checkpoint_seconds", 0)
    recipe, file = Recipe(4, 4, 1e-2, precision="float32"), tmp_path / "checkpoint"
    whole, broken, resumed = (LexicalGrid(NOISE_ROWS, **SMALL) for _ in range(3))
    whole.fit(NOISE_ROWS, recipe)
    broken.before_step = lambda step, _: 1 / (step - 2)
    with pytest.raises(ZeroDivisionError):
        broken.fit(NOISE_ROWS, recipe, checkpoint=file)
    resumed.fit(NOISE_ROWS, recipe, checkpoint=file)
    assert resumed(NOISE_ROWS) == whole(NOISE_ROWS)
    renamed = [[row.replace("ADA", "ABE") for row in rows] for rows in NOISE_ROWS]
    with pytest.raises(ValueError, match="another model"):
        LexicalGrid(renamed, **SMALL).fit(NOISE_ROWS, recipe, checkpoint=file)


def test_pretrained_embeddings_keep_the_distances_between_the_models_words():
    rows = grids.rows(dict.fromkeys(WORDS, "SO"))
    model = LexicalGrid([rows], "tiny:bert", min_documents=1, **SMALL)
    as_subject, as_object = model.embedding.detach()[model.columns(grids.read(rows)).T.tolist(), :]
    tokenizer = pretrained.load_tokenizer("tiny:bert")
    table = pretrained.load_model(transformers.AutoModel, "tiny:bert").get_input_embeddings().weight.detach()
    pieces = tokenizer([f" {word.lower()}" for word in sorted(WORDS)], add_special_tokens=False).input_ids
    ratios = torch.pdist(as_subject) / torch.pdist(torch.stack([table[ids].mean(0) for ids in pieces]))
    torch.testing.assert_close(as_subject, as_object)
    assert np.allclose(ratios, ratios[0], rtol=1e-3)  # eight words span at most eight dimensions
    with pytest.raises(ValueError, match="only 32 dimensions"):
        LexicalGrid([rows], "tiny:bert", min_documents=1)
