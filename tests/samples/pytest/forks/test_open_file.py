SOURCE = open(__file__)


def test_reads_from_the_start():
    assert SOURCE.read().startswith("SOURCE")
