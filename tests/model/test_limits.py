"""Past a limit, the refusal comes before the memory is spent."""

import re
import tracemalloc
from pathlib import Path

import pytest
from model.corpus import note

import picrf
from picrf import PicrfError, _limits
from picrf._runtime import container


def refusal(call):
    """The message, once it is known that little memory was used."""
    tracemalloc.start()
    try:
        with pytest.raises(PicrfError) as error:
            call()
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    return str(error.value)


def with_types(count):
    return [note(f"[type{n} word]", n) for n in range(count)]


def test_a_note_too_long(model):
    text = "a " * 5_000_001
    assert "the limit is 10,000,000" in refusal(lambda: model.tag(text))
    assert "the limit is 10,000,000" in refusal(lambda: picrf.Document(1, text))


def test_a_token_too_long(model):
    assert "over 100,000 characters" in refusal(lambda: model.tag("a" * 100_001))
    assert all(entity.end == 100_000 for entity in model.tag("a" * 100_000))


@pytest.mark.usefixtures("model")
def test_too_many_types():
    assert "the limit is 300" in refusal(lambda: picrf.train(with_types(301)))


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("types", [70, 300])
def test_too_many_states(types):
    message = refusal(lambda: picrf.train(with_types(types), model_type="second-order", cues=False))
    assert "20,000 states or 1,000,000 edges" in message


def test_a_model_too_large(model, tmp_path, monkeypatch):
    monkeypatch.setattr(_limits, "MODEL_BYTES", 1000)
    assert "up to 1,000 bytes" in refusal(lambda: model.save(tmp_path / "model"))
    assert not list(tmp_path.iterdir())
    with (tmp_path / "model").open("wb") as file:
        file.write(container.MAGIC)
        file.truncate(60_000_000)
    assert "up to 1,000 bytes" in refusal(lambda: picrf.load(tmp_path / "model"))


def test_the_manual_states_each_limit():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
    limits = {value for name, value in vars(_limits).items() if name.isupper()}
    assert limits <= {int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", page)}
