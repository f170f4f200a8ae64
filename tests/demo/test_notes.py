from collections import Counter

from picrf._demo import TYPES, training_notes, unseen_notes


def test_markup_becomes_spans_of_the_plain_text():
    note = training_notes()[0]
    assert note.text.startswith("내원 2일 전부터 복통과 구토 있어 응급실 내원함. 발열 없음.\n")
    assert [(e.text, e.label, e.attributes) for e in note.entities] == [
        ("복통", "symptom", {}),
        ("구토", "symptom", {}),
        ("발열", "symptom", {"POLARITY": "NEG"}),
        ("abdomen CT", "test", {}),
        ("acute appendicitis", "diagnosis", {}),
        ("laparoscopic appendectomy", "procedure", {}),
        ("cefoxitin", "medication", {}),
    ]


def test_sixty_notes_cover_each_type_and_keep_no_markup():
    notes = training_notes()
    counts = Counter(entity.label for note in notes for entity in note.entities)
    assert len(notes) == 60
    assert counts.keys() == set(TYPES)
    assert min(counts.values()) >= 30
    assert not any(set("[]") & set(note.text) for note in notes)


def test_unseen_notes_share_no_line_with_the_training_notes():
    seen = {line for note in training_notes() for line in note.text.splitlines()}
    unseen = {line for note in unseen_notes() for line in note.text.splitlines()}
    assert unseen
    assert seen.isdisjoint(unseen)
