"""The tagger: the CRF, which proposes a note's spans."""
