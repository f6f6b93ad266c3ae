LOG = File.open(__FILE__)

RSpec.describe "deaths" do
  fit("reads from the start") { expect(LOG.gets).to start_with("LOG") }
  it("exits") { exit(0) }
  it("is killed") { Process.kill("KILL", Process.pid) }
end
