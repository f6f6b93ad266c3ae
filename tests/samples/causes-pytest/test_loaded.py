import state

state.FLAGS.add("loaded")


def test_only_loads():
    pass
