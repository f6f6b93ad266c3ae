import threading

WORKER = threading.Thread(target=threading.Event().wait, daemon=True)
WORKER.start()


def test_worker_is_alive():
    assert WORKER.is_alive()
