"""The JSON that goes in and comes out."""

from pydantic import BaseModel, ConfigDict, Field

BATCH_NOTES = 10_000


class _Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    threshold: float | None = Field(
        None, ge=0, le=1, description="Leave out entities of lower confidence."
    )


class Note(_Request):
    text: str = Field(examples=["복통으로 시행한 abdomen CT상 appendicitis 진단"])


class Batch(_Request):
    texts: list[str] = Field(max_length=BATCH_NOTES)


class Passage(Note):
    start: int = Field(ge=0)
    end: int = Field(ge=0)


class Search(Note):
    phrase: str


class Span(BaseModel):
    start: int = Field(description="Counts code points from 0, not bytes or UTF-16 units.")
    end: int = Field(description="Just past the last code point.")
    label: str


class Relation(BaseModel):
    label: str
    target: Span = Field(description="Another entity of the same note.")
    confidence: float = Field(ge=0, le=1)


class Entity(Span):
    """The keys after `attributes` are left out where the model gives the entity no such thing."""

    text: str
    confidence: float = Field(ge=0, le=1)
    attributes: dict[str, str] = Field(
        description='Learned attributes, and each qualifier that holds, as "negated": "true".'
    )
    section: str | None = Field(None, examples=["family history"])
    code: str | None = None
    code_confidence: float | None = Field(None, ge=0, le=1)
    relations: list[Relation] = []


class TaggedNote(BaseModel):
    entities: list[Entity]


class TaggedBatch(BaseModel):
    notes: list[TaggedNote] = Field(description="One for each text, in order.")


class Health(BaseModel):
    status: str = Field(examples=["ok"])


class Refusal(BaseModel):
    detail: str = Field(description="The cause and the cure. It never quotes a note.")
