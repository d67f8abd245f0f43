import pytest

from support import toy_frame


@pytest.fixture
def truth(here):
    """Writes texts.csv without labels, and returns the true label of each text."""
    frame = toy_frame()
    frame.assign(label="", note="kept").to_csv("texts.csv", index=False)
    return dict(zip(frame.text, frame.label, strict=True))
