"""What is compared with what. A row is a name for some lines of the table."""

from collections.abc import Iterator

from benchmarks.speed import targets
from benchmarks.speed.targets import Job, Line, at_most, faster, under

_COLUMN_CORPORA = {"bc5cdr": "columns/bc5cdr", "bionlp13cg": "BioNLP13CG"}
_PENALTIES = {"l2": (0, 1.0), "l1": (0.1, 0.1)}

_OUR_TAGGER = Job("ours.train", ("MACCROBAT-5", 2), slow=True)
_THEIR_TAGGER = Job("theirs.train", ("MACCROBAT-5",), peer=True, slow=True)


def rows(peer_folds: int) -> dict[str, list[Line]]:
    table: dict[str, Iterator[Line]] = {}
    for make in (_optimise, _process, _converged):
        for name, corpus in _COLUMN_CORPORA.items():
            table[f"{make.__name__[1:]}-{name}"] = make(name, corpus)
    table |= {
        "tag": _tag(),
        "note": _note(),
        "start-up": _start_up(),
        "first-run": _first_run(),
        "iteration": _iteration(),
        "memory": _memory(),
        "types": _types(),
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
    yield Line(f"Optimise on {name}, 1 thread", "seconds", one, peer, faster(12))
    yield Line(f"Optimise on {name}, 2 threads", "seconds", two, peer, faster(20))
    yield Line(f"Attributes of {name}", "attributes", one, peer, targets.SAME)
    yield Line(f"Test F1 on {name}", "f1", one, peer, targets.F1_KEPT)


def _process(name: str, corpus: str) -> Iterator[Line]:
    title, ours = f"File to saved model on {name}, 2 threads", Job("ours.whole_process", (corpus,))
    yield Line(title, "process", ours, _crfsuite(corpus), faster(12))


def _converged(name: str, corpus: str) -> Iterator[Line]:
    usual = Job("ours.optimise", (corpus, 2))
    tight = Job("ours.optimise", (corpus, 2, 100), slow=True)
    title = f"Loss on {name}, against a 100 times tighter stop"
    yield Line(title, "loss", usual, tight, targets.LOSS_KEPT)


def _tag() -> Iterator[Line]:
    peer = Job("theirs.tag", peer=True, needs=(_THEIR_TAGGER,))
    one, two = (Job("ours.tag", (threads,), needs=(_OUR_TAGGER,)) for threads in (1, 2))
    yield Line("Tag three corpora, 1 thread", "seconds", one, peer, faster(10))
    yield Line("Tag three corpora, 2 threads", "seconds", two, peer, faster(16))
    yield Line("Test F1 of those models", "f1", _OUR_TAGGER, _THEIR_TAGGER, targets.HIGHER)


def _note() -> Iterator[Line]:
    ours = Job("ours.tag_notes", needs=(_OUR_TAGGER,))
    peer = Job("theirs.tag_notes", peer=True, needs=(_THEIR_TAGGER,))
    yield Line("Tag MACCROBAT, a note a call", "seconds", ours, peer, faster(3))


def _start_up() -> Iterator[Line]:
    ours, peer = Job("ours.start_up", needs=(_OUR_TAGGER,)), Job("theirs.start_up", peer=True)
    title = "`picrf tag` on one note, against a trivial Numba script"
    yield Line(title, "seconds", ours, peer, at_most(1.6))


def _first_run() -> Iterator[Line]:
    job = Job("ours.first_run", slow=True)
    yield Line("First run, compiling included", "seconds", job, None, under(60))
    yield Line("First runs that did not say so", "silent", job, None, targets.NONE)
    yield Line("Files compiled by later runs", "later", job, None, targets.NONE)


def _iteration() -> Iterator[Line]:
    first, peer = Job("ours.iteration", ("first-order",)), Job("theirs.iteration", peer=True)
    yield Line("Iteration, first-order", "iteration", first, peer, faster(1))
    for model_type, most in (("precursor", 1.4), ("second-order", 7)):
        job, title = Job("ours.iteration", (model_type,)), f"Iteration, {model_type}"
        yield Line(f"{title}, against picrf's first-order", "iteration", job, first, at_most(most))
        yield Line(f"{title}, against the peer's first-order", "iteration", job, peer, faster(1))


def _both_train(corpus: str) -> tuple[Job, Job]:
    ours = Job("ours.train", (corpus, 2), slow=True)
    return ours, Job("theirs.train", (corpus,), peer=True, slow=True)


def _memory() -> Iterator[Line]:
    title = "Memory to train on JNLPBA, 2 threads"
    yield Line(title, "memory", *_both_train("JNLPBA"), at_most(1 / 3))


def _types() -> Iterator[Line]:
    jobs = _both_train("MACCROBAT")
    yield Line("Train on MACCROBAT's 41 types, 2 threads", "seconds", *jobs, faster(1))
    yield Line("Test F1 on the 41 types", "f1", *jobs, targets.HIGHER)


def _training(every: int, long_sequence: bool = False) -> Job:
    return Job("ours.train_at_scale", (every, long_sequence), slow=True)


def _tagging(copies: int, long_sequence: bool = False) -> Job:
    return Job("ours.tag_at_scale", (copies, long_sequence), slow=True, needs=(_OUR_TAGGER,))


def _scale() -> Iterator[Line]:
    training, tagging = (_training(1), _training(10)), (_tagging(10), _tagging(1))
    yield Line("Ten times the data: an iteration", "iteration", *training, at_most(12))
    yield Line("Ten times the data: memory", "memory", *training, at_most(12))
    yield Line("Ten times the text: tagging", "seconds", *tagging, at_most(12))
    yield Line("Ten times the text: peak memory", "peak", *tagging, at_most(1.2))


def _long() -> Iterator[Line]:
    training, tagging = (_training(1, True), _training(1)), (_tagging(1, True), _tagging(1))
    yield Line("One long sequence: an iteration", "iteration", *training, at_most(2))
    yield Line("One long sequence: memory to train", "memory", *training, at_most(2))
    yield Line("One long sequence: tagging", "seconds", *tagging, at_most(2))
    yield Line("One long sequence: peak memory to tag", "peak", *tagging, at_most(2))


def _folds(timed: int) -> Iterator[Line]:
    ours = Job("ours.cross_validate", slow=True)
    peer = Job("theirs.cross_validate", (timed,), peer=True, slow=True)
    title = "`compare`'s 60 trainings, 2 threads, against the peer's 10"
    scaled = f" (scaled from {timed})" if timed < 10 else ""
    yield Line(title + scaled, "seconds", ours, peer, faster(1))


def _estimators(name: str, corpus: str, c1: float, c2: float) -> Iterator[Line]:
    job, case = "estimators.fit", f"{name}, c1 = {c1:g}, c2 = {c2:g}"
    ours = Job(job, ("picrf", corpus, c1, c2), slow=True)
    peer = Job(job, ("sklearn_crfsuite", corpus, c1, c2), peer=True, slow=True)
    yield Line(f"`CRF.fit` on {case}", "seconds", ours, peer, faster(3))
    yield Line("Its loss", "loss", ours, peer, targets.LOSS_KEPT)
    yield Line("Its test tags that agree", "tags", ours, peer, targets.TAGS_AGREE)
    for method in ("predict", "predict_single"):
        both = Job("estimators.predict", (method, corpus, c1, c2), needs=(ours, peer))
        yield Line(f"Its `{method}`", "ours", both, both, faster(1), other_figure="theirs")
