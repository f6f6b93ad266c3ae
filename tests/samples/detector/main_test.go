package sample

// Each TestMain stands for a package of its own.

func TestMain(m *testing.M) {
	if err := start(); err != nil {
		os.Exit(1)
	}
	code := m.Run()
	if err := stop(); err != nil {
		code = 1 // => verdict-overwrite
	}
	if err := remove(); err != nil {
		log.Fatal(err) // => verdict-overwrite
	}
	os.Exit(code)
}

func TestMain(suite *testing.M) {
	defer os.Exit(0) // => verdict-overwrite
	suite.Run()
}

func TestMain(m *testing.M) {
	_ = m.Run()
	os.Exit(stop()) // => verdict-overwrite
}

func TestMain(m *testing.M) {
	defer stop()
	m.Run()
}

func TestMain(m *testing.M) { os.Exit(wrap(m.Run())) }

func TestMain(m *testing.M) {
	code := 1
	defer func() { os.Exit(code) }()
	code = m.Run()
}

func TestMain(m *testing.M) {
	code := m.Run()
	if code == 0 && leaks() {
		code = 1
	}
	if code != 0 {
		os.Exit(1)
	}
	os.Exit(0)
}

func TestMain(m *testing.M) {
	codes := make(chan int, 1)
	go func() { codes <- m.Run() }()
	os.Exit(<-codes)
}

func TestEnvironment(t *testing.T) {
	os.Setenv("REGION", "north") // => leaked-global-state
	os.Setenv("ZONE", "a")
	defer os.Unsetenv("ZONE")
	t.Setenv("CITY", "b")
}

func TestAfterEnvironment(t *testing.T) {}
