import state


def test_sets_red():
    state.FLAGS.add("red")


def test_is_innocent():
    pass


def test_sets_green():
    state.FLAGS.add("green")


def test_logs_in():
    state.FLAGS.add("user")
