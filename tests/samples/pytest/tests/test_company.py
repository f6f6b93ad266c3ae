STATE = {}


def test_fails_first():
    assert STATE


def test_loads():
    STATE["rate"] = 2


def test_needs_rates():
    assert STATE["rate"] == 2
