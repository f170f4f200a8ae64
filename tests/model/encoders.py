"""Encoders for tests. Importing this skips a test module where PyTorch is absent."""

import string

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

DISTILBERT = "distilbert/distilbert-base-uncased"


def tiny_bert(folder, seed=0):
    """Random weights, a subword for each letter, and room for 40 of them."""
    letters = string.ascii_lowercase + string.digits
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(words))
    transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 44}
    config = transformers.BertConfig(
        vocab_size=len(words), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    torch.manual_seed(seed)
    transformers.BertModel(config).save_pretrained(folder)
    return folder
