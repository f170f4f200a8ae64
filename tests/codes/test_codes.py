"""Which code an entity gets, and how sure that is."""

import logging
import re
import unicodedata
from pathlib import Path

import pytest
from listing import reasons, table
from running import run

import picrf
from benchmarks import codes as benchmark
from benchmarks.relations import stage_alone
from picrf import Document, Entity
from picrf._model.model import pipeline_of
from picrf._stages.codes.stage import Codes

NAMES = {
    "I10": ["hypertension", "고혈압"],
    "E11": ["type 2 diabetes mellitus", "당뇨병"],
    "I21": ["myocardial infarction", "급성 심근경색"],
    "N18": ["chronic kidney disease", "만성 신부전"],
    "J18": ["pneumonia", "폐렴"],
    "K50": ["Crohn's disease"],
    "B18": ["hepatitis B", "B형 간염"],
    "E05": ["갑상선 기능 항진증"],
    "E87": ["hyperkalemia", "고칼륨혈증"],
    "C34": ["small cell lung cancer", "lung cancer"],
    "C73": ["갑상선암"],
    "C91": ["ALL"],
    "C16": ["위암"],
    "D64": ["anemia"],
    "M50": ["C3-4 disc herniation"],
    "Z17": ["ER+ breast cancer"],
    "A10BA02": ["metformin", "메트포르민"],
    "H02AB06": ["prednisolone"],
    "N05BB01": ["hydroxyzine"],
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    rows = ([name, code] for code, names in NAMES.items() for name in names)
    path = table(tmp_path_factory.mktemp("codes") / "codes.csv", "term,code", *rows)
    return picrf.assemble(codes=path, cues=False)


def coder(*rows):
    return picrf.assemble(codes=table("codes.csv", *rows), cues=False)


def note(marked, name=0, label="T", code=None):
    """`[...]` marks each entity."""
    spans = [m.span() for m in re.finditer(r"\[.*?]", marked, re.DOTALL)]
    entities = [
        Entity(a - 2 * n, b - 2 * n - 2, label, code=code) for n, (a, b) in enumerate(spans)
    ]
    return Document(name, re.sub(r"[][]", "", marked), entities)


def linked(model, name, label="T"):
    (entity,) = model.annotate(note(f"[{name}]", label=label))
    return entity.code, entity.code_confidence


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("HYPERTENSION", "I10"),
        ("Type-2 diabetes\nmellitus", "E11"),
        ("crohn disease", "K50"),
        ("Crohn’s disease", "K50"),
        ("급성심근 경색", "I21"),
        (unicodedata.normalize("NFD", "폐렴"), "J18"),
    ],
)
def test_an_equal_name_is_sure(model, name, code):
    assert linked(model, name)[0] == code
    assert linked(model, name)[1] >= 0.85


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("hypertention", "I10"),
        ("pnuemonia", "J18"),
        ("metfomin", "A10BA02"),
        ("anaemia", "D64"),
        ("diabetes mellitus, type II", "E11"),
        ("chronic renal disease", "N18"),
        ("acute myocardial infarctions", "I21"),
        ("고혈앞", "I10"),
        ("당뇨벙", "E11"),
        ("페렴", "J18"),
        ("메트포민", "A10BA02"),
        ("급성 심근경색증", "I21"),
    ],
)
def test_a_near_name_gives_its_code_with_less_confidence(model, name, code):
    assert linked(model, name)[0] == code
    assert 0.25 <= linked(model, name)[1] <= 0.8


@pytest.mark.parametrize(
    "name",
    [
        *("headache", "두통", "500 mg", "?", "disease", "AML", "a" * 400),
        *("hypotension", "저혈압", "hypokalemia", "고칼슘혈증", "갑상선 기능 저하증", "위염"),
        *("type 1 diabetes mellitus", "hepatitis C", "C형 간염", "C4-5 disc herniation"),
        *("acute kidney disease", "chronic liver disease", "만성 심부전", "폐암"),
        *("non-diabetes mellitus", "ER- breast cancer", "hydralazine"),
        *("colon cancer", "cancer", "cerebral infarction", "갑상선 결절", "diabetes insipidus"),
    ],
    ids=lambda name: name[:30],
)
def test_a_poor_match_or_a_rival_gets_no_code(model, name):
    assert linked(model, name) == (None, None)


@pytest.mark.parametrize(
    ("marked", "codes"),
    [
        ("[CKD] worsened. She has chronic kidney disease (CKD).", ["N18"]),
        ("[myocardial infarction (MI)], two [MIs], an [acute MI]", ["I21"] * 3),
        ("[만성 신부전]([CKD])으로 추적 중. [CKD] 악화됨.", ["N18"] * 3),
        ("[CKD] ([chronic kidney disease]). [CKD] worsened.", ["N18"] * 3),
        ("[CKD]([만성 신부전])로 추적 중. [CHF] 악화됨.", ["N18", "N18", None]),
        ("[당뇨병]([CKD] 동반)으로 추적 중.", ["E11", None]),
        ("[anemia] ([fatigue]), [anemia] ([ALL])", ["D64", None, "D64", "C91"]),
        ("Has arthritis of lower limbs ([ALL])", [None]),
        ("[CKD] worsened.", [None]),
    ],
)
def test_an_abbreviation_takes_its_long_form_in_the_note(model, marked, codes):
    assert [entity.code for entity in model.annotate(note(marked))] == codes


def test_a_definition_holds_in_its_own_note_alone():
    always = table("a.csv", "term,label", "MS,T")
    codes = table("c.csv", "term,code", "mitral stenosis,I05", "multiple sclerosis,G35")
    notes = ["mitral stenosis (MS)", "MS", "multiple sclerosis (MS)"]
    found = picrf.assemble(always=always, codes=codes).tag_many(notes)
    assert [entity.code for (entity,) in found] == ["I05", None, "G35"]


def test_a_label_limits_a_term_to_its_type():
    model = coder("term,label,code", "potassium,test,2823-3", "potassium,drug,A12BA", "rash,,R21")
    for name in ("potassium", "potasium"):
        codes = [linked(model, name, label)[0] for label in ("test", "drug", "food")]
        assert codes == ["2823-3", "A12BA", None]
    assert linked(model, "potassium", "test")[1] > 0.9
    assert linked(model, "rash", "food")[0] == "R21"


def test_of_several_codes_its_own_first_name_wins_and_then_the_first_row():
    rows = "term,code", "chill,A", "cold,A", "cold,B", "flu,C", "flu,D", "flu,C", "mumps,E"
    (cold, flu, mumps) = (linked(coder(*rows), name) for name in ("cold", "flu", "mumps"))
    assert (cold[0], flu[0]) == ("B", "C")
    assert cold[1] == flu[1] == pytest.approx(mumps[1] / 2, abs=0.001)


def test_names_of_two_codes_that_are_as_near_lower_the_confidence():
    rows = "term,code", "anemia,D64", "hypertension,I10"
    alone = linked(coder(*rows, "lung abscess left,A"), "lung abscess")
    rivalled = linked(coder(*rows, "lung abscess left,A", "lung abscess late,B"), "lung abscess")
    assert (rivalled[1] or 0) < 0.8 * alone[1]


def test_an_always_row_comes_before_the_codes_list():
    always = table("a.csv", "term,label,code", "flu,T,MINE", "cold,T,A", "cold,T,B", "rash,T,")
    codes = table("c.csv", "term,code", "flu,J11", "rash,R21")
    found = picrf.assemble(always=always, codes=codes).tag("flu, cold, rash")
    assert [e.code for e in found] == ["MINE", "A", "R21"]
    assert [e.code_confidence for e in found[:2]] == [1, 0.5]


def test_a_code_keeps_its_spelling():
    assert linked(coder("term,code", "cholera,001.0"), "cholera")[0] == "001.0"


def athena():
    """Tab-separated and unquoted, under the suffix .csv."""
    concepts = """\
concept_id|concept_name|domain_id|vocabulary_id|concept_class_id|standard_concept|concept_code|\
valid_start_date|valid_end_date|invalid_reason
11|Hypertension|Condition|KCD7|KCD7 code||I10|19700101|20991231|
12|Hypertension|Condition|SNOMED|Disorder|S|1|19700101|20991231|
13|Dropsy|Condition|SNOMED|Disorder||2|19700101|20100101|D
14|Potassium|Measurement|LOINC|Lab Test|S|3|19700101|20991231|
15|Potassium|Drug|RxNorm|Ingredient|S|4|19700101|20991231|
16|"Port wine" stain 2"|Condition|SNOMED|Disorder|S|5|19700101|20991231|
"""
    synonyms = "concept_id|concept_synonym_name|language_concept_id\n12|고혈압|1\n13|수종|1\n"
    for name, content in {"CONCEPT.csv": concepts, "CONCEPT_SYNONYM.csv": synonyms}.items():
        Path(name).write_text(content.replace("|", "\t"), "utf-8")
    return ["CONCEPT_SYNONYM.csv", "CONCEPT.csv"]


def test_athenas_files_give_valid_standard_concepts():
    model = picrf.assemble(codes=athena(), cues=False)
    names = "hypertension", "고혈압", "dropsy", "수종", "port wine stain 2"
    assert [linked(model, name)[0] for name in names] == ["12", "12", None, None, "16"]
    assert pipeline_of(model).stage("codes").gives_concept_ids


def test_a_domain_that_is_one_of_the_models_types_limits_its_concepts():
    always = table("a.csv", "term,label", "K,drug", "Na,measurement")
    model = picrf.assemble(always=always, codes=athena(), cues=False)
    assert [linked(model, "potassium", label)[0] for label in model.types] == ["15", "14"]


CORPUS = [
    *(note(f"{n} days of [the sugar]", n, code="E11") for n in range(3)),
    note("Had a [cold].", 3, code="J00"),
    note("Had a [cold] again.", 4, code="J00"),
    note("Feels [cold], [cold], [cold].", 5, code="R68"),
    note("Known water on the lung ([WOL]).", 6, code="J81"),
    note("[Hong syndrome]", 7, code="Q87"),
    note("[nausea and vomiting]", 8, code="R11.0|R11.1"),
]
LISTED = "term,code", "diabetes,E11", "cold,R68", "coryza,J00"


def trained(**options):
    return stage_alone(Codes, CORPUS, codes=table("codes.csv", *LISTED), **options)


def test_the_corpus_adds_names_and_its_documents_outvote_the_list():
    model = trained()
    names = "The Sugar", "cold", "WOL", "water on the lung", "nausea and vomiting"
    assert [linked(model, name)[0] for name in names] == ["E11", "J00", "J81", "J81", None]
    assert linked(model, "cold")[1] < 0.7 < 0.9 < linked(model, "the sugar")[1]
    assert linked(model, "the sugar", "other type")[0] is None


def test_min_documents_keeps_a_rare_name_out_of_the_file():
    assert b"Hong" in pipeline_of(trained()).to_bytes()
    assert b"hong" not in pipeline_of(trained(min_documents=2)).to_bytes().lower()


def test_a_new_list_keeps_the_corpus_names_unless_it_is_of_another_system(caplog):
    newer = picrf.assemble(trained(), codes=table("new.csv", *LISTED[:3], "rash,R21"))
    names = "the sugar", "rash", "coryza", "cold"
    assert [linked(newer, name)[0] for name in names] == ["E11", "R21", None, "R68"]
    with caplog.at_level(logging.INFO, "picrf"):
        other = picrf.assemble(trained(), codes=table("new.csv", "term,code", "rash,271807003"))
    assert linked(other, "the sugar")[0] is None
    assert "coded names are left out" in caplog.text


def test_a_corpus_with_codes_of_another_kind_is_warned_of(caplog):
    stage_alone(Codes, CORPUS, codes=table("codes.csv", "term,code", "diabetes,73211009"))
    assert "No code of the corpus is in --codes" in caplog.text


def test_the_command_line_trains_with_codes():
    picrf.write(CORPUS * 3, "corpus.jsonl")
    run("train", "corpus.jsonl", "-o", "model", "--codes", table("codes.csv", *LISTED))
    (record,) = run("tag", "model", "-", "--to", "jsonl", stdin=b"9 days of the sugar").records
    assert [(e["text"], e["code"]) for e in record["entities"]] == [("the sugar", "E11")]


def test_annotate_ignores_the_code_that_an_entity_came_with(model):
    assert model.annotate(note("[headache]", code="R51"))[0].code is None


def test_each_reason_names_its_source_and_without_it_the_code_goes():
    always = table("a.csv", "term,label,code", "MI,T,", "anemai,T,", "flu,T,J11")
    codes = table("c.csv", "term,code", "myocardial infarction,I21", "anemia,D64")
    model = picrf.assemble(always=always, codes=codes, cues=False)
    spelled, near, listed = reasons(model, "myocardial infarction (MI), anemai, flu", "code")
    assert spelled == [
        'the note spells it out as "myocardial infarction"',
        "its name is on the --codes list (c.csv, line 2)",
    ]
    assert re.fullmatch(r'the nearest name is "anemia" .* \(c.csv, line 3\)', *near)
    assert listed == ["its row of the --always list gives it (a.csv, line 4)"]
    assert model.tag("MI")[0].code is None
    assert "it has no code" in reasons(model, "MI", "code")[0][0]


def test_a_type_that_no_row_is_for_has_no_reason():
    always = table("a.csv", "term,label", "5 mg,dose", "Lasix,drug")
    model = picrf.assemble(always=always, codes=table("c.csv", "term,label,code", "aspirin,drug,1"))
    assert list(map(len, reasons(model, "Lasix 5 mg", "code"))) == [1, 0]


def test_bc5cdrs_diseases_get_their_codes(data):
    test, models = picrf.read(data / "bc5cdr/test.txt"), benchmark.gold_span_models(data)
    for model, least in zip(models.values(), [0.75, 0.9], strict=True):
        answers = benchmark.answers(model, test)
        assert benchmark.accuracy(answers) >= least
        assert benchmark.accuracy(benchmark.within(answers, 0.9, 2)) >= 0.9
