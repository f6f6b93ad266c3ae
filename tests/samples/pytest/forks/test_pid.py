import os

PID = os.getpid()


def test_same_process():
    assert os.getpid() == PID
