import not_installed


def test_never():
    assert not_installed
