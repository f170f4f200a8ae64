"""One training run: the corpus that stages fit to, and what they leave for each other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from picrf._documents import Document, Entity, tidy_entities
from picrf._options import Options
from picrf._stages.alignment import spans_of
from picrf._stages.min_documents import MinDocuments
from picrf._stages.spans import Spans
from picrf._stages.stage import Stage
from picrf._text.tokens import Note, Tokens, tokenize

if TYPE_CHECKING:
    from picrf._crf.training import Summary
    from picrf._stages.tagger.folds import HeldOut
    from picrf._stages.tagger.stage import Tagger


@dataclass
class Training:
    documents: Sequence[Document]
    types: tuple[str, ...]
    asked: Options
    """As the user gave them."""
    options: Options
    """With each open choice made. The model stores these, so a stage that reads a file replaces
    its path by its name."""
    threads: int
    unlabelled: Iterable[str] = ()
    """The texts of `--unlabelled`, which can be read once."""
    older: "Tagger | None" = None
    """The CRF of `--start-from`."""
    stages: list[Stage] = field(default_factory=list)
    """Those fitted so far."""
    record: dict[str, Any] = field(default_factory=dict)
    """What `Model.describe` shows."""
    summary: "Summary | None" = None
    held_out: "HeldOut | None" = None
    """What the tagger found in folds that it had not seen, for the reranker to learn from."""

    def choose(self, **options: Any) -> None:
        self.options = replace(self.options, **options)

    def tokenize(self, notes: Sequence[Note]) -> Tokens:
        rules = self.record["versions"]["tokenizer"]
        return tokenize(notes, self.options.context, self.options.keep_tokens, rules)

    @cached_property
    def tokens(self) -> Tokens:
        return self.tokenize(self.documents)

    @cached_property
    def min_documents(self) -> MinDocuments:
        return MinDocuments.of(self.tokens, self.options.min_documents)

    def examples(self) -> tuple[list[Entity], Spans]:
        """Every annotated entity of the types that touches a token, overlapping or not, and the
        same as rows, described by the stages fitted so far."""
        tidy = [tidy_entities(document.entities, self.types) for document in self.documents]
        flat = [entity for entities in tidy for entity in entities]
        spans, places = spans_of(self.tokens, tidy, self.types)
        for stage in self.stages:
            if not stage.finds_spans:
                spans = stage.apply(self.tokens, spans)
        return [flat[place] for place in places], spans
