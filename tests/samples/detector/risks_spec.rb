RSpec.describe Shop do
  it "listens" do
    TCPServer.new("127.0.0.1", 4567) # => fixed-port
    TCPServer.new("127.0.0.1", 0).listen(2048)
    WEBrick::HTTPServer.new(Port: 8000) # => fixed-port
  end

  it "has limits" do
    worker.start
    Timeout.timeout(0.05) { cart.pay } # => tight-timeout
    Timeout.timeout(5) { cart.pay }
    expect(latch.wait(0.1)).to be true # => tight-timeout
    expect(latch.wait(0.1)).to be false
  end

  it "lists" do
    expect(Dir.children(folder)).to eq(%w[a b]) # => unordered-assert
    expect(Dir.children(folder).sort).to eq(%w[a b])
    expect(Dir.children(folder)).to match_array(%w[a b])
  end

  it "outruns a thread" do
    seen = []
    Thread.new { seen << 1 } # => unawaited
    expect(seen).to eq([1])
  end

  it "joins a thread" do
    seen = []
    Thread.new { seen << 1 }.join
    expect(seen).to eq([1])
  end

  it "uses files and hosts" do
    File.write(File.join(Dir.tmpdir, "export.csv"), "") # => shared-temp-path
    File.write("/tmp/export-#{Process.pid}.csv", "")
    Net::HTTP.get(URI("https://example.org/rates")) # => real-network
    Dir.chdir("fixtures") # => leaked-global-state
    ENV["CITY"] = "york" # => leaked-global-state
  end

  it "stubs a host" do
    stub_request(:get, "https://example.org/rates")
    Net::HTTP.get(URI("https://example.org/rates"))
    Dir.chdir("fixtures") { cart.save }
  end
end

RSpec.describe Proxy do
  after { restore_proxy_env }

  it "is put back by a helper" do
    ENV["http_proxy"] = "http://localhost:3128"
  end
end

RSpec.describe Tier do
  after { ENV.delete("REGION") }

  it "has a hook that may put it back" do
    ENV["TIER"] = "gold"
  end
end
