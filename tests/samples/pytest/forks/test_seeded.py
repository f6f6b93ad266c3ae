import random

import numpy

random.seed(4)
numpy.random.seed(4)
SEEN = []


def test_seeded_at_import(tmp_path):
    SEEN.append(tmp_path)
    assert len(SEEN) == 1
    assert random.random() == random.Random(4).random()
    assert numpy.random.rand() == numpy.random.RandomState(4).rand()


def test_litters():
    open("litter", "x").close()
