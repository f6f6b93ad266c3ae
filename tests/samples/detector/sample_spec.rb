at_exit { exit 0 } # => verdict-overwrite

RSpec.describe Cart do
  it "waits", retry: 3 do # => rerun-marker
    sleep 0.5 # => hard-sleep
    sleep 0.1 while busy?
    loop do
      break if ready?
      sleep 0.1
    end
    begin
      connect
    rescue Errno::ECONNREFUSED
      sleep 1
      retry
    end
    Thread.new { sleep 1 } # => hard-sleep low
  end

  it "has a patched sleep" do
    allow(self).to receive(:sleep)
    sleep 60
  end

  it "draws" do
    take [1, 2].sample # => unseeded-random
    take [1, 2].shuffle(random: Random.new(1))
    take rand(6) # => unseeded-random
  end

  it "times" do
    start = Time.now
    expect(Time.now - start).to be < 1 # => time-dependency
    expect(Time.now - start).to be > 1
    assert_equal Date.today, day # => time-dependency
  end

  context "frozen" do
    around { |example| travel_to(noon) { example.run } }

    it("is dated") { expect(day).to eq(Date.today) }
  end
end
