import pandas as pd
import pytest

from reorderlib.errors import Unavailable
from reorderlib.lab import claims, gates, measures, tables
from reorderlib.stats import Estimate, intervals


@pytest.mark.parametrize(
    ("low", "high", "holds", "expected"),
    [
        (0.1, 0.2, claims.above(0), "reproduced"),
        (0.0, 0.2, claims.above(0), "inconclusive"),
        (0.0, 0.0, claims.above(0), "inconclusive"),
        (0.1 + 0.2 - 0.3, 0.1, claims.above(0), "inconclusive"),
        (0.1 + 0.2 - 0.3, 0.1, claims.below(0), "inconclusive"),
        (-0.1, 0.3 - 0.2 - 0.1, claims.below(0), "inconclusive"),
        (-0.2, -0.1, claims.above(0), "contradicted"),
        (-0.2, -0.1, claims.below(0), "reproduced"),
        (0.72, 0.78, (0.7, 0.8), "reproduced"),
        (0.6, 0.9, (0.7, 0.8), "inconclusive"),
        (0.81, 0.9, (0.7, 0.8), "contradicted"),
    ],
)
def test_the_rule(low, high, holds, expected):
    assert claims.verdict(Estimate((low + high) / 2, low, high, 10), holds) == expected


@pytest.mark.parametrize(
    ("low", "high", "holds", "expected"),
    [
        (0.01, 0.09, claims.above(0), "reproduced"),
        (0.01, 0.02, claims.above(0), "no effect"),
        (0.01, 0.04, claims.above(0), "inconclusive"),  # above 0, but the estimate is under the margin
        (-0.04, -0.01, claims.EITHER_WAY, "inconclusive"),
        (-0.02, -0.01, claims.above(0), "no effect"),
        (-0.02, 0.03, claims.above(0), "inconclusive"),
        (-0.09, -0.01, claims.above(0), "inconclusive"),
        (-0.09, -0.04, claims.above(0), "contradicted"),
        (0.01, 0.09, claims.below(0), "inconclusive"),
        (0.04, 0.09, claims.below(0), "contradicted"),
        (-0.09, -0.01, claims.EITHER_WAY, "reproduced"),
        (0.01, 0.09, claims.EITHER_WAY, "reproduced"),
        (-0.01, 0.09, claims.EITHER_WAY, "inconclusive"),
        (-0.01, 0.02, claims.EITHER_WAY, "no effect"),
        (0.0, 0.02, claims.above(0.1), "contradicted"),  # a level of 0 is not "no effect"
        (0.81, 0.9, (0.7, 0.8), "inconclusive"),
        (0.84, 0.9, (0.7, 0.8), "contradicted"),
    ],
)
def test_the_rule_with_a_margin(low, high, holds, expected):
    assert claims.verdict(Estimate((low + high) / 2, low, high, 100), holds, margin=0.03) == expected


def test_a_gap_pairs_examples_and_resamples_their_sources():
    a = pd.DataFrame({"id": ["x#0", "x#1", "y#0", "only in a"], "correct": [1, 1, 0, 1]})
    b = pd.DataFrame({"id": ["y#0", "x#1", "x#0"], "correct": [0, 0, 1]})
    found = measures.gap(a, b)
    assert (found.value, found.n) == (pytest.approx(1 / 3), 2)
    with pytest.raises(Unavailable, match="no example in common"):
        measures.gap(a[3:], b)


def test_pairs_from_one_source_do_not_narrow_an_unpaired_gap():
    a, b = (pd.DataFrame({"id": range(400), "correct": wins * 100}) for wins in ([0, 1, 0, 1], [0, 0, 0, 1]))
    copies = [pd.concat(side.assign(pair=k) for k in range(9)) for side in (a, b)]
    found = measures.unpaired_gap(*copies)
    assert (found.value, found.n) == (0.25, 800)
    assert found.high - found.low == pytest.approx(2 * 1.96 * ((0.25 + 0.1875) / 400) ** 0.5, rel=0.1)


def test_datasets_can_weigh_equally_whatever_their_size():
    rows = pd.DataFrame({"id": range(1000), "dataset": ["small"] * 100 + ["large"] * 900})
    wins, losses = rows.assign(correct=[0, 1] * 50 + [1] * 900), rows.assign(correct=0)
    assert measures.mean(wins).value == 0.95
    for found in (measures.mean(wins, by_dataset=True), measures.gap(wins, losses, by_dataset=True)):
        assert found.value == 0.75
        assert found.high - found.low == pytest.approx(1.96 * (0.25 / 100) ** 0.5, rel=0.1)  # half the small one's
    assert measures.unpaired_gap(losses, wins, by_dataset=True).value == -0.75


def test_missing_records_are_not_tested_and_say_why(tmp_path):
    tables.write_records(pd.DataFrame({"id": [1], "system": ["a"]}), tmp_path / "figures/full/records/20_x.parquet")
    for name, reason in {"20_x": "has no system 'b'", "21_x": "notebook 21 has no records"}.items():
        claim = claims.Claim("", ("", ""), "accuracy", lambda read, name=name: measures.mean(read(name, system="b")))
        row = claims.judge(claim, claims.Records(tmp_path, "full"))
        assert row["verdict"] == "not tested"
        assert reason in row["rule"]


def judged(found, alpha=0.05, **fields):
    return claims.judge(claims.Claim("", ("", ""), "accuracy", lambda read: found, **fields), None, alpha)


def accuracy(wins, n, **columns):
    return pd.DataFrame({"id": range(n), "correct": [k < wins for k in range(n)], **columns})


def test_a_verdict_takes_twenty_units_in_every_sample():
    assert judged(measures.mean(accuracy(20, 20)), holds=claims.above(0.5))["verdict"] == "reproduced"
    many_pairs = pd.concat(accuracy(19, 19, pair=k) for k in range(50))
    one_small_set = pd.concat([accuracy(500, 500, dataset="large"), accuracy(3, 3, dataset="small")])
    for found, units in ((measures.mean(many_pairs), 19), (measures.mean(one_small_set, by_dataset=True), 3)):
        row = judged(found, holds=claims.above(0.5))
        assert row["verdict"] == "not tested"
        assert f"a sample has {units} independent units" in row["rule"]


def test_a_model_that_fails_its_gate_gets_a_reason_and_no_number():
    def gate(level):
        return lambda read: gates.baseline(pd.DataFrame({"system": "UNC", "examples": [9], "accuracy": level}))

    failed, passed = (judged(measures.mean(accuracy(90, 100)), gate=gate(level)) for level in (0.69, 0.7))
    assert (failed["verdict"], failed["gate"], "ours" in failed) == ("not tested", "not passed", False)
    assert "UNC: dev accuracy 0.69 in its own domain, under 0.7" in failed["rule"]
    assert (passed["verdict"], passed["ours"], passed["seeds"]) == ("reproduced", 0.9, 1)
    assert "One seed" in passed["rule"]
    counted = judged(measures.mean(accuracy(90, 100)), gate=gate(0.7), seeded=False)
    assert "seeds" not in counted
    assert "One seed" not in counted["rule"]


def test_a_row_counts_its_seeds():
    row = judged(measures.mean(pd.concat(accuracy(88 + k, 100, seed=k) for k in range(3))), gate=lambda read: "fine")
    assert row["seeds"] == 3
    assert "One seed" not in row["rule"]


def test_claims_that_share_their_five_percent_lose_a_marginal_verdict():
    measurable, found = claims.Claim("", ("", ""), "", measures.mean), intervals.student(0.1, 0.04, 100)
    alpha = claims.corrected_alpha({"10": [measurable] * 15, "11": [measurable] * 5 + [claims.Claim("", ("", ""), "")]})
    assert alpha == 0.05 / 20
    assert (judged(found)["verdict"], judged(found, alpha)["verdict"]) == ("reproduced", "inconclusive")


def test_an_undecided_claim_says_what_it_would_take():
    found = intervals.student(0.0, 0.3 / 1000**0.5, 1000)  # by the textbook, 7.85 * (0.3 / 0.02) ** 2 = 1,766
    assert "would take an n of about 1,800" in judged(found, margin=0.01, theirs=0.02)["rule"]
    needs = claims.Needs(0.01, 0.02, "seeds")
    assert "takes about 32 seeds" in judged(found, margin=0.01, needs=needs)["rule"]
    assert "seeds" not in judged(found, margin=0.05, needs=needs)["rule"]  # decided after all


@pytest.mark.parametrize(("theirs", "expected"), [(0.11, "yes"), (0.2, "no"), (0.05, "no"), (None, None)])
def test_a_reproduced_claim_says_whether_it_has_the_published_size(theirs, expected):
    row = judged(intervals.student(0.1, 0.01, 100), margin=0.02, theirs=theirs)
    assert (row["verdict"], row.get("theirs_in_interval")) == ("reproduced", expected)


@pytest.mark.parametrize(
    ("value", "apart"), [(0.2, "holds here"), (-0.2, "fails here"), (0, "fails here"), (0.05, None)]
)
def test_a_setup_that_favours_one_side_decides_nothing_whichever_way_it_points(value, apart):
    found = intervals.student(value, 0.01, 100)
    row = judged(found, margin=0.06, confound=lambda read: "at 9 sentences")
    assert (row["claim"], row["verdict"], row.get("apart")) == (" (at 9 sentences)", "inconclusive", apart)
    assert judged(found, margin=0.06, confound=lambda read: "") == judged(found, margin=0.06)


def test_a_claim_is_beyond_us_only_while_it_is_undecided():
    wide, narrow = (judged(intervals.student(0.1, error, 100), beyond="too small") for error in (1, 0.01))
    assert (wide["apart"], narrow.get("apart")) == ("too small", None)


def test_what_else_the_records_show_is_reported_even_without_a_verdict():
    def missing(read):
        raise Unavailable("no records")

    found = intervals.student(0.1, 0.01, 100)
    row = judged(found, gate=missing, also=lambda read: "The rate is 0.1")
    assert (row["verdict"], row["also"]) == ("not tested", "The rate is 0.1")
    assert judged(found, also=missing) == judged(found)


@pytest.mark.parametrize("fields", [{"margin": -0.1}, {"margin": float("nan")}, {"holds": (0.8, 0.7)}])
def test_a_senseless_claim_is_refused(fields):
    with pytest.raises(ValueError, match="cannot be"):
        claims.Claim("", ("", ""), "", **fields)


def curve(**columns):
    return pd.DataFrame({"examples": [0, 100, 200, 300], **columns})


@pytest.mark.parametrize(
    ("gate", "rows", "reason"),
    [
        (gates.orderer, curve(tau=[0, 0.8, 0.89, 0.92]), None),
        (gates.orderer, curve(tau=[0, 0.92, 0.8, 0.91]), None),  # the best weights are kept
        (gates.orderer, curve(tau=[0, 0.8, 0.88, 0.92]), "0.040 came in the last third"),
        (gates.orderer, curve(tau=[0, 0.8, 0.92, 0.92]).iloc[[0, 3]], "0.307 came in the last third"),
        (gates.orderer, curve(tau=[0, 0.01, 0, 0.01]), "under 0.4"),
        (gates.orderer, curve(tau=[0, 0.8, 0.9, 0.9])[3:], "not scored on dev before the last third"),
        (gates.orderer, pd.concat([curve(tau=0.9, seed=0), curve(tau=0.1, seed=1)]), "seed 1: dev tau 0.10"),
        (gates.orderer, curve(tau=0.9)[:0], "no dev curve"),
        (gates.linearizer, curve(bleu=[5, 17, 18, 18.5]), None),
        (gates.linearizer, curve(bleu=[5, 15, 17, 18.5]), "last third"),
        (gates.language_model, curve(perplexity=[900, 120, 100, 97], ngram_perplexity=99), None),
        (gates.language_model, curve(perplexity=[900, 120, 110, 97], ngram_perplexity=99), "13.4% more"),
        (gates.language_model, curve(perplexity=[900, 120, 120, 120], ngram_perplexity=99), "the n-gram's is 99"),
        (gates.coherence_model, curve(accuracy=[0.5, 0.8, 0.9, 0.8], mid_article=[0.5, 0.6, 0.8, 0.7]), None),
        (gates.coherence_model, curve(accuracy=[0.5, 0.8, 0.9, 0.8], mid_article=[0.5, 0.9, 0.6, 0.9]), "0.60"),
        (gates.coherence_model, curve(accuracy=0.99), "no `mid_article` on dev"),
    ],
)
def test_the_gates(gate, rows, reason):
    if reason is None:
        assert "dev" in gate(rows[::-1])
    else:
        with pytest.raises(Unavailable, match=reason):
            gate(rows[::-1])


def test_an_earlier_coherence_model_must_pass_on_dev_and_be_strong_on_the_talks_shuffles():
    def gate(on_dev, n_right):
        curve = pd.DataFrame({"system": "UNC", "examples": [9], "accuracy": on_dev})
        return gates.earlier_coherence_model(curve, accuracy(n_right, 400).assign(system="UNC"))

    assert "0.75" in gate(0.75, 320)
    with pytest.raises(Unavailable, match=r"UNC has 0\.65 .* must have 0\.8"):  # well above chance is not enough
        gate(0.75, 260)
    with pytest.raises(Unavailable, match=r"under 0\.7"):
        gate(0.65, 320)


def test_records_are_parsed_once_and_are_always_those_of_the_file(tmp_path, monkeypatch):
    file, parsed, parse = tmp_path / "figures/full/records/10_curves.parquet", [], tables.read_records
    monkeypatch.setattr(tables, "read_records", lambda file: parsed.append(file) or parse(file))
    tables.write_records(pd.DataFrame({"tau": [0.25]}), file)
    read = claims.Records(tmp_path, "full")
    rows = read("10_curves")
    rows.loc[0, "tau"] = 1.0  # what one claim does to its rows must not reach the next
    assert read("10_curves").tau.tolist() == [0.25] and parsed == [file]
    tables.write_records(pd.DataFrame({"tau": [0.75]}), file)
    assert read("10_curves").tau.tolist() == [0.75]


def test_means_give_a_row_for_each_group_in_which_a_document_counts_once():
    rows = pd.DataFrame({"system": list("bbbaa"), "id": list("11212"), "correct": [True, True, False, True, True]})
    found = measures.means(rows.assign(dataset="d"), ["system"])
    assert found[["system", "value", "n"]].to_numpy().tolist() == [["b", 0.5, 2], ["a", 1.0, 2]]
    assert (found.low < found.value).all()
