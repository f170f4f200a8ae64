"""One synthetic note in every format, written out without picrf's writers."""

import json

TEXT = "복통으로 내원. Fever 없음."
ENTITIES = [(0, 2, "symptom"), (9, 14, "symptom")]


def spans(document):
    return [(entity.start, entity.end, entity.label) for entity in document.entities]


def quotes(documents):
    return [(entity.text, entity.label) for document in documents for entity in document.entities]


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def region(start, end, text, label="symptom", **more):
    """An entity as Label Studio exports it."""
    value = {"start": start, "end": end, "text": text, "labels": [label]}
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value, **more}


_OBJECTS = [{"start": start, "end": end, "label": label} for start, end, label in ENTITIES]
_TASK = {
    "id": 7,
    "data": {"text": TEXT},
    "annotations": [{"result": [region(0, 2, "복통"), region(9, 14, "Fever")]}],
}
_PASSAGE = {
    "offset": 0,
    "text": TEXT,
    "annotations": [
        {
            "infons": {"type": label},
            "text": TEXT[a:b],
            "locations": [{"offset": a, "length": b - a}],
        }
        for a, b, label in ENTITIES
    ],
}

# For each format, its files. The first holds the annotations.
FILES = {
    "jsonl": {"a.jsonl": lines({"id": "007", "text": TEXT, "entities": _OBJECTS})},
    "brat": {"a.ann": "T1\tsymptom 0 2\t복통\nT2\tsymptom 9 14\tFever\n", "a.txt": TEXT},
    "conll": {"a.tsv": "복통\tB-symptom\n으로\tO\n내원\tO\n\nFever\tB-symptom\n없음\tO\n"},
    "huggingface": {
        "a.jsonl": lines(
            {"id": "0", "tokens": ["복통", "으로", "내원"], "ner_tags": ["B-symptom", "O", "O"]},
            {"id": "1", "tokens": ["Fever", "없음"], "ner_tags": ["B-symptom", "O"]},
        )
    },
    "webanno": {
        "a.tsv": "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Finding|value\n\n\n"
        f"#Text={TEXT}\n1-1\t0-4\t복통으로\t_\t\n1-1.1\t0-2\t복통\tsymptom\t\n"
        "1-2\t5-8\t내원.\t_\t\n1-3\t9-14\tFever\tsymptom\t\n1-4\t15-18\t없음.\t_\t\n"
    },
    "pubtator": {
        "a.txt": "7|t|복통으로 내원.\n7|a|Fever 없음.\n"
        "7\t0\t2\t복통\tsymptom\tD015746\n7\t9\t14\tFever\tsymptom\n7\tCID\tD1\tD2\n\n"
    },
    "bioc-xml": {
        "a.xml": """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><document><id>7</id>
<passage><offset>0</offset><text>복통으로 내원.</text>
<annotation><infon key="type">symptom</infon><location offset="0" length="2"/>
<text>복통</text></annotation></passage>
<passage><offset>9</offset><text>Fever 없음.</text>
<annotation><infon key="type">symptom</infon><location offset="9" length="5"/>
<text>Fever</text></annotation></passage>
</document></collection>
"""
    },
    "bioc-json": {"a.json": lines({"documents": [{"id": "7", "passages": [_PASSAGE]}]})},
    "doccano": {"a.jsonl": lines({"id": 7, "text": TEXT, "label": ENTITIES})},
    "prodigy": {"a.jsonl": lines({"text": TEXT, "spans": _OBJECTS, "answer": "accept"})},
    "label-studio": {"a.json": json.dumps([_TASK], ensure_ascii=False, indent=1)},
    "i2b2-con": {
        "a.con": 'c="복통" 1:0 1:0||t="symptom"\nc="fever" 1:4 1:4||t="symptom"||a="absent"\n',
        "a.txt": "복통 으로 내원 . Fever 없음 .",
        "a.ast": 'c="복통" 1:0 1:0||t="symptom"||a="present"\n',
        "a.rel": 'c="복통" 1:0 1:0||r="PIP"||c="fever" 1:4 1:4\n',
    },
    "i2b2-xml": {
        "a.xml": f"""<?xml version="1.0" encoding="UTF-8" ?>
<deIdi2b2>
<TEXT><![CDATA[{TEXT}]]></TEXT>
<TAGS>
<FINDING id="P0" start="0" end="2" text="복통" TYPE="symptom" comment="" />
<FINDING id="P1" start="9" end="14" text="Fever" TYPE="symptom" comment="" />
</TAGS>
</deIdi2b2>
"""
    },
}

_MINIMAL = {"text": TEXT, "id": 7, "annotation_id": 1, "annotator": 1}
_REGIONS = [region(0, 2, "복통")["value"], region(9, 14, "Fever")["value"]]

# Further layouts that a format's reader recognises, each by its format and a name.
LAYOUTS = {
    "conll numbered": {
        "a.tsv": "#\tnote\t[2020]\n1\t복통\tB-symptom\n2\t으로\tO\n\n"
        "# sent_id = 2\n1\tFever\tB-symptom\n2\t없음\tO\n"
    },
    "conll csv": {
        "a.csv": 'Sentence #,Word,POS,Tag\nSentence: 1,복통,NNG,B-symptom\n,",",SP,O\n'
        "Sentence: 2,Fever,SL,B-symptom\n,없음,VA,O\n"
    },
    "conll sentences": {"a.tsv": "복통 으로 내원\tsymptom-B O O\nFever 없음\tsymptom-B O\n"},
    "conll morphemes": {
        "a.tsv": "복통\tNNG\tB-symptom\n으로\tJKB\tO\n_\t_\tO\nFever\tSL\tB-symptom\n"
    },
    "doccano pairs": {
        "a.json": json.dumps([[TEXT, {"entities": ENTITIES}]], ensure_ascii=False, indent=1)
    },
    "label-studio minimal": {"a.json": lines([_MINIMAL | {"label": _REGIONS}])},
    "bioc-json bytes": {
        "a.json": lines({"PubTator3": [{"id": "7", "passages": [_PASSAGE]}]})
        .replace('"length": 2', '"length": 6')
        .replace('"offset": 9', '"offset": 21')
    },
}
QUOTES = [("복통", "symptom"), ("Fever", "symptom")]
