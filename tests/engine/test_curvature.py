import picrf
from picrf._demo import training_notes
from picrf._engine import curvature


def test_the_model_does_not_depend_on_how_detours_are_shared_out(monkeypatch, tmp_path):
    parts, differences, files = [], curvature._differences, []

    def counted(*arguments):
        parts[-1] += 1
        return differences(*arguments)

    monkeypatch.setattr(curvature, "_differences", counted)
    for tokens in (10**9, 500):
        parts.append(0)
        monkeypatch.setattr(curvature, "_TOKENS_AT_ONCE", tokens)
        picrf.train(training_notes(), calibrate=False).save(tmp_path / "model")
        files.append((tmp_path / "model").read_bytes())
    assert 0 < parts[0] < parts[1]
    assert files[0] == files[1]
