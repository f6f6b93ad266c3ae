import os

# Stands for a token's age: every fork of one parent gets a higher process ID than the last.
PARENT = os.getpid()


def test_young():
    assert os.getpid() - PARENT < 4
