"""picrf convert and picrf check."""

import json

import pytest
from running import run
from samples import FILES, QUOTES, TEXT, quotes

import picrf
from picrf import Document, Entity


@pytest.mark.parametrize("target", ["jsonl", "brat", "conll", "doccano", "label-studio"])
@pytest.mark.parametrize("source", FILES)
def test_any_reader_converts_to_any_writer(save, tmp_path, source, target):
    for name, content in FILES[source].items():
        save(f"in/{name}", content)
    run("convert", tmp_path / "in", "-o", tmp_path / "out", "--to", target)
    found = quotes(picrf.read(tmp_path / "out", format=target))
    if target == "conll":  # Each syllable has a row.
        found = [(text.replace(" ", ""), label) for text, label in found]
    assert found == QUOTES


def test_convert_says_what_is_lost(tmp_path):
    entities = [Entity(0, 10, "symptom", attributes={"POLARITY": "NEG"}), Entity(0, 5, "site")]
    picrf.write([Document("a", "chest pain", entities, {"ward": 7})], tmp_path / "a.jsonl")
    messages = run("convert", tmp_path / "a.jsonl", "-o", tmp_path / "a.conll").err
    for loss in ("meta, left out of 1", "attributes, left out of 1", "blank entities: 1"):
        assert loss in messages


def test_convert_never_replaces_its_input(save):
    path = save("a.jsonl", FILES["jsonl"]["a.jsonl"])
    assert "already reads or writes it" in run("convert", path, "-o", path, fails=True).err
    assert quotes(picrf.read(path)) == QUOTES


def test_tag_takes_the_option_that_its_refusal_names_and_knows_webanno(save, tmp_path):
    model = tmp_path / "a.picrf"
    run("assemble", "--always", save("terms.csv", "term,label\nfever,s\n"), "-o", model)
    path = save("a.conll", "n1\tno\tO\nn1\tmore\tO\nn1\tfever\tB-s\nn1\tnow\tO\n")
    assert "--text-column 2" in run("tag", model, path, fails=True).err
    assert run("tag", model, path, "--text-column", 2).records[0]["text"] == "no more fever now"
    assert run("tag", model, save("a.tsv", FILES["webanno"]["a.tsv"])).records[0]["text"] == TEXT


def test_every_command_that_reads_a_corpus_renames_its_types(tmp_path):
    notes = [Document(n, f"fever on day {n}", [Entity(0, 5, "old")]) for n in range(6)]
    corpus, model = tmp_path / "a.jsonl", tmp_path / "a.picrf"
    picrf.write(notes, corpus)
    run("train", corpus, "-o", model, "--rename", "old=sign", "--threads", 1)
    assert picrf.load(model).types == ("sign",)
    assert picrf.train(notes, rename={"old": "sign"}, threads=1).types == ("sign",)
    for command in (["evaluate", model], ["score", corpus], ["check"], ["compare", "--folds", 2]):
        printed = run(*command, corpus, "--rename", "old=sign", "--json").out
        assert b'"sign"' in printed
        assert b'"old"' not in printed


def check(tmp_path, *corpora):
    paths = [tmp_path / f"{n}.jsonl" for n in range(len(corpora))]
    for documents, path in zip(corpora, paths, strict=True):
        picrf.write(documents, path)
    result = json.loads(run("check", *paths, "--json").out)
    return result, {key: p["count"] for key, p in result["problems"].items() if p["count"]}


def test_a_clean_corpus_has_no_problems(tmp_path):
    result, problems = check(tmp_path, [Document("a", "Fever. No pain.", [Entity(0, 5, "sign")])])
    counts = [result[key] for key in ("documents", "sequences", "tokens", "entities", "best_f1")]
    assert (counts, problems) == ([1, 2, 5, 1, 1], {})


def test_entities_that_no_model_can_find_lower_the_best_f1(tmp_path):
    entities = [
        Entity(0, 10, "symptom"),
        Entity(0, 5, "site"),
        Entity(11, 15, "drug"),
        Entity(19, 30, "test", fragments=((19, 23), (28, 30))),
    ]
    result, problems = check(tmp_path, [Document("a", "chest pain aspirin head and CT", entities)])
    assert problems == {"overlapping": 2, "mid_token": 1, "discontinuous": 1}
    assert result["best_f1"] == pytest.approx(2 * 2 / (2 + 4))


def test_repeats_and_near_misses_are_found(tmp_path):
    first = [
        Document("a", "fever today", [Entity(0, 5, "Symptom")]),
        Document("b", "fever again", [Entity(0, 5, "symptom")]),
        Document("b", "nothing"),
    ]
    _, problems = check(tmp_path, first, [Document("c", "fever today", [Entity(6, 11, "date")])])
    assert problems.keys() == {
        "similar_types",
        "shared_documents",
        "conflicting_documents",
        "conflicting_mentions",
        "repeated_ids",
        "without_entities",
    }


def test_every_wrong_offset_is_listed_and_fails_the_check(save):
    save("a.txt", "fever and cough")
    path = save("a.ann", "T1\tsymptom 1 6\tfever\nT2\tsymptom 10 99\tcough\n")
    result = run("check", path, "--json", fails=True)
    places = json.loads(result.out)["problems"]["wrong_offsets"]["places"]
    assert [place.split(", ")[1][:6] for place in places] == ["line 1", "line 2"]
