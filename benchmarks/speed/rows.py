"""What is compared with what. A row is a name for some lines of the table."""

from collections.abc import Iterator

from benchmarks.speed.lines import (
    AGREEMENT,
    COUNT_GAP,
    F1_GAP,
    FASTER,
    LOSS_GAP,
    RATIO,
    Job,
    Line,
)

_COLUMN_CORPORA = {"bc5cdr": "columns/bc5cdr", "bionlp13cg": "BioNLP13CG"}
_PENALTIES = {"l2": (0, 1.0), "l1": (0.1, 0.1)}

_OUR_TAGGER = Job("ours.train", ("MACCROBAT-5", 2))
_THEIR_TAGGER = Job("theirs.train", ("MACCROBAT-5",), peer=True)


def rows(peer_folds: int) -> dict[str, list[Line]]:
    table: dict[str, Iterator[Line]] = {}
    for make in (_optimise, _process, _converged):
        for name, corpus in _COLUMN_CORPORA.items():
            table[f"{make.__name__[1:]}-{name}"] = make(name, corpus)
    table |= {
        "tag": _tag(),
        "note": _note(),
        "start-up": _start_up(),
        "iteration": _iteration(),
        "train": _train(),
        "scale": _scale(),
        "long": _long(),
        "folds": _folds(peer_folds),
    }
    for penalty, (c1, c2) in _PENALTIES.items():
        for name, corpus in _COLUMN_CORPORA.items():
            table[f"sklearn-{penalty}-{name}"] = _estimators(name, corpus, c1, c2)
    return {name: list(lines) for name, lines in table.items()}


def _crfsuite(corpus: str) -> Job:
    return Job("theirs.optimise", (corpus,), peer=True, slow=True)


def _optimise(name: str, corpus: str) -> Iterator[Line]:
    one, two = Job("ours.optimise", (corpus, 1)), Job("ours.optimise", (corpus, 2))
    peer = _crfsuite(corpus)
    yield Line(f"Optimise on {name}, 1 thread", "seconds", one, peer, FASTER)
    yield Line(f"Optimise on {name}, 2 threads", "seconds", two, peer, FASTER)
    yield Line(f"Features of {name}", "features", one, peer, COUNT_GAP)
    yield Line(f"Test F1 on {name}", "f1", one, peer, F1_GAP)


def _process(name: str, corpus: str) -> Iterator[Line]:
    title, ours = f"File to saved model on {name}, 2 threads", Job("ours.whole_process", (corpus,))
    yield Line(title, "process", ours, _crfsuite(corpus), FASTER)


def _converged(name: str, corpus: str) -> Iterator[Line]:
    usual = Job("ours.optimise", (corpus, 2))
    tight = Job("ours.optimise", (corpus, 2, 100), slow=True)
    title = f"Loss on {name}, against a 100 times tighter stop"
    yield Line(title, "loss", usual, tight, LOSS_GAP)


def _tag() -> Iterator[Line]:
    peer = Job("theirs.tag", peer=True, needs=(_THEIR_TAGGER,))
    one, two = (Job("ours.tag", (threads,), needs=(_OUR_TAGGER,)) for threads in (1, 2))
    plain = Job("ours.tag", (1, False), needs=(_OUR_TAGGER,))
    yield Line("Tag three corpora, 1 thread, --no-cues", "seconds", plain, peer, FASTER)
    yield Line("Tag three corpora, 1 thread", "seconds", one, peer, FASTER)
    yield Line("Tag three corpora, 2 threads", "seconds", two, peer, FASTER)


def _note() -> Iterator[Line]:
    ours = Job("ours.tag_notes", needs=(_OUR_TAGGER,))
    peer = Job("theirs.tag_notes", peer=True, needs=(_THEIR_TAGGER,))
    plain = Job("ours.tag_notes", (False,), needs=(_OUR_TAGGER,))
    yield Line("Tag MACCROBAT, a note a call, --no-cues", "seconds", plain, peer, FASTER)
    yield Line("Tag MACCROBAT, a note a call", "seconds", ours, peer, FASTER)


def _start_up() -> Iterator[Line]:
    ours, peer = Job("ours.start_up", needs=(_OUR_TAGGER,)), Job("theirs.start_up", peer=True)
    title = "`picrf tag` on one note, against a trivial Numba script"
    yield Line(title, "seconds", ours, peer, RATIO)


def _iteration() -> Iterator[Line]:
    first, peer = Job("ours.iteration", ("first-order",)), Job("theirs.iteration", peer=True)
    yield Line("Iteration, first-order", "iteration", first, peer, FASTER)
    for model_type in ("precursor", "second-order"):
        job, title = Job("ours.iteration", (model_type,)), f"Iteration, {model_type}"
        yield Line(f"{title}, against picrf's first-order", "iteration", job, first, RATIO)
        yield Line(f"{title}, against the peer's first-order", "iteration", job, peer, FASTER)


def _train() -> Iterator[Line]:
    for corpus in ("MACCROBAT-5", "MACCROBAT", "JNLPBA"):
        ours = Job("ours.train", (corpus, 2))
        peer = Job("theirs.train", (corpus,), peer=True, slow=corpus != "MACCROBAT-5")
        yield Line(f"Train on {corpus}, 2 threads", "seconds", ours, peer, FASTER)
        yield Line("Its memory", "memory", ours, peer, RATIO)
        yield Line("Its test F1", "f1", ours, peer, F1_GAP)


def _training(every: int, long_sequence: bool = False) -> Job:
    return Job("ours.train_at_scale", (every, long_sequence), slow=True)


def _tagging(copies: int, long_sequence: bool = False) -> Job:
    return Job("ours.tag_at_scale", (copies, long_sequence), slow=True, needs=(_OUR_TAGGER,))


def _scale() -> Iterator[Line]:
    training, tagging = (_training(1), _training(10)), (_tagging(10), _tagging(1))
    yield Line("Ten times the data: training", "seconds", *training, RATIO)
    yield Line("Ten times the data: memory", "memory", *training, RATIO)
    yield Line("Ten times the text: tagging", "seconds", *tagging, RATIO)
    yield Line("Ten times the text: peak memory", "peak", *tagging, RATIO)


def _long() -> Iterator[Line]:
    training, tagging = (_training(1, True), _training(1)), (_tagging(1, True), _tagging(1))
    yield Line("One long sequence: training", "seconds", *training, RATIO)
    yield Line("One long sequence: memory to train", "memory", *training, RATIO)
    yield Line("One long sequence: tagging", "seconds", *tagging, RATIO)
    yield Line("One long sequence: peak memory to tag", "peak", *tagging, RATIO)


def _folds(timed: int) -> Iterator[Line]:
    ours = Job("ours.cross_validate", slow=True)
    peer = Job("theirs.cross_validate", (timed,), peer=True, slow=True)
    title = "`compare`'s 60 trainings, 2 threads, against the peer's 10"
    scaled = f" (scaled from {timed})" if timed < 10 else ""
    yield Line(title + scaled, "seconds", ours, peer, FASTER)


def _estimators(name: str, corpus: str, c1: float, c2: float) -> Iterator[Line]:
    job, case = "estimators.fit", f"{name}, c1 = {c1:g}, c2 = {c2:g}"
    ours = Job(job, ("picrf", corpus, c1, c2), slow=True)
    peer = Job(job, ("sklearn_crfsuite", corpus, c1, c2), peer=True, slow=True)
    yield Line(f"`CRF.fit` on {case}", "seconds", ours, peer, FASTER)
    yield Line("Its loss", "loss", ours, peer, LOSS_GAP)
    yield Line("Its test tags that agree", "tags", ours, peer, AGREEMENT)
    for method in ("predict", "predict_single"):
        both = Job("estimators.predict", (method, corpus, c1, c2), needs=(ours, peer))
        yield Line(f"Its `{method}`", "ours", both, both, FASTER, other_figure="theirs")
