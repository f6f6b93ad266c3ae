module Shop
  Till = Class.new(Array)

  RSpec.describe Till do
    it("is named in a module") { expect($is_open).to be(true) }
    it_behaves_like "a list"
    it { is_expected.to be_empty }
    it { is_expected.to include(1) }
  end
end

RSpec.describe "traps" do
  it("tosses a coin") { expect(rand).to be < 0.5 }
  it("adds") { expect(1 + 1).to eq(2) }
  it("adds") { expect(1 + 1).to eq(4) }
  it("takes ' '") { raise "no spaces" }
  it("takes ''") {}
  xit("ships") {}
  it("is pending") { pending("known"); raise }
  it("leaves a rate") { RATES.empty? ? RATES[:left] = 1 : raise }
  it("has no JSON") { expect([]).not_to respond_to(:to_json) }
  [1, 2].each { |size| it("holds #{size}") { expect(size).to eq(1) } }

  context "without a server" do
    before(:all) { raise "no server" }
    it("asks") {}
  end

  context "when untidy" do
    after(:all) { raise "cannot tidy up" }
    it("sweeps") {}
  end
end
